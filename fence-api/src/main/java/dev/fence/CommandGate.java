package dev.fence;

import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.command.Exec;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.ExecJudge;
import dev.fence.spi.Refusal;
import dev.fence.task.Background;
import dev.fence.task.Log;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Judges what one command runs, by the rules of the moment, and asks where they say so. */
final class CommandGate implements ExecJudge {
  private static final Log LOG = Log.of(CommandGate.class);

  /** A question takes a thread, so a command must not be able to open any number. */
  private static final int MAX_OPEN = 64;

  private static final int MAX_REMEMBERED = 1024;

  /** Whom to ask, and for how long. */
  record Asking(CommandPrompt prompt, Duration deadline) {}

  /**
   * One process meets a rule several times: a shell tries each folder of the {@code PATH}, and a
   * script executes its interpreter.
   */
  private record Question(long pid, String rule) {}

  private final Supplier<Rules> rules;
  private final boolean changeable;
  private final @Nullable Asking asking;
  private final CommandEvents events;
  private final Map<Question, CompletableFuture<Verdict>> answers = new LinkedHashMap<>();
  private @Nullable Verdict beforeLaunch;

  /** Where the first exec may go unseen, the answer before launch is only for this rule. */
  private @Nullable String askedRule;

  private final CompletableFuture<Boolean> over = new CompletableFuture<>();

  /** Takes the rules, and whether a grant can change them while the command runs. */
  CommandGate(
      Supplier<Rules> rules, boolean changeable, @Nullable Asking asking, CommandEvents events) {
    this.rules = rules;
    this.changeable = changeable;
    this.asking = asking;
    this.events = events;
  }

  /**
   * Asks about a command that is about to start, and returns why it may not, if so.
   *
   * @param seesExecs whether what it starts in turn can be asked about when that happens
   */
  Optional<Refusal> askBeforeLaunch(String program, List<String> argv, boolean seesExecs) {
    CommandRules questions = rules.get().commands().questions();
    if (questions == null || !rules.get().wants(Protection.COMMANDS)) {
      return Optional.empty();
    }
    String real = RealPath.onHost("/", program).path();
    Ruling ruling =
        seesExecs && asking != null
            ? questions.checkExec(new Exec(program, real, argv, () -> "", List::of))
            : questions.checkLaunch(argv);
    if (ruling.verdict().allowed()) {
      return Optional.empty();
    }
    Verdict answer;
    try {
      answer = ask(argv, ruling.verdict());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SandboxException(
          SandboxException.Reason.INTERRUPTED, "Interrupted, so the command did not start", e);
    }
    synchronized (this) {
      beforeLaunch = answer;
      askedRule = seesExecs ? null : ruling.verdict().rule();
    }
    return answer.allowed()
        ? Optional.empty()
        : Optional.of(Refusal.of(Violation.Kind.COMMAND, "run", ruling.command(), answer));
  }

  @Override
  public CompletableFuture<Ruling> judge(Exec exec, LongSupplier pid) {
    CompletableFuture<Ruling> ruling = rule(exec, pid);
    if (!events.wanted()) {
      return ruling;
    }
    long process = pid.getAsLong();
    return ruling.thenApply(
        made -> {
          if (made.verdict().allowed()) {
            events.executed(exec, process);
          }
          return made;
        });
  }

  @Override
  public Set<String> programsToJudge() {
    return changeable || events.wanted()
        ? ExecJudge.super.programsToJudge()
        : rules.get().commands().programsToJudge();
  }

  private CompletableFuture<Ruling> rule(Exec exec, LongSupplier pid) {
    Rules now = rules.get();
    if (!now.wants(Protection.COMMANDS)) {
      return CompletableFuture.completedFuture(new Ruling(Verdict.allow("waived"), ""));
    }
    Ruling ruling = now.commands().checkExec(exec);
    CommandRules questions = now.commands().questions();
    Ruling question =
        questions != null && ruling.verdict().allowed() ? questions.checkExec(exec) : null;
    if (question == null || question.verdict().allowed()) {
      return CompletableFuture.completedFuture(ruling);
    }
    return answerFor(pid.getAsLong(), exec.argv(), question.verdict())
        .thenApply(answer -> new Ruling(answer, question.command()));
  }

  private synchronized CompletableFuture<Verdict> answerFor(
      long pid, List<String> argv, Verdict unanswered) {
    Question question = new Question(pid, unanswered.rule());
    CompletableFuture<Verdict> known = answers.get(question);
    if (known != null) {
      return known;
    }
    if (answers.values().stream().filter(answer -> !answer.isDone()).count() >= MAX_OPEN) {
      return CompletableFuture.completedFuture(refusal(unanswered, "too many open questions"));
    }
    if (answers.size() >= MAX_REMEMBERED) {
      answers.values().removeIf(CompletableFuture::isDone);
    }
    CompletableFuture<Verdict> answer =
        beforeLaunch != null && (askedRule == null || askedRule.equals(unanswered.rule()))
            ? CompletableFuture.completedFuture(beforeLaunch)
            : CompletableFuture.supplyAsync(() -> askOrRefuse(argv, unanswered), Background::run);
    beforeLaunch = null; // It was about the first exec.
    answers.put(question, answer);
    return answer;
  }

  private Verdict askOrRefuse(List<String> argv, Verdict unanswered) {
    try {
      return ask(argv, unanswered);
    } catch (InterruptedException e) {
      return refusal(unanswered, "no answer in time");
    }
  }

  private Verdict ask(List<String> argv, Verdict unanswered) throws InterruptedException {
    Asking whom = asking;
    if (whom == null || unanswered.explicit()) {
      return unanswered;
    }
    try {
      Boolean yes =
          CompletableFuture.completedFuture(List.copyOf(argv))
              .thenComposeAsync(whom.prompt::ask, Background::run)
              .applyToEither(over, answer -> answer)
              .get(whom.deadline.toNanos(), TimeUnit.NANOSECONDS);
      return Boolean.TRUE.equals(yes)
          ? Verdict.allow("onAskedCommand")
          : refusal(unanswered, "answered no");
    } catch (TimeoutException e) {
      return refusal(unanswered, "no answer in time");
    } catch (ExecutionException | RuntimeException e) {
      LOG.warn("The command prompt failed", e);
      return refusal(unanswered, "the callback failed");
    }
  }

  /** Stops waiting for answers, once the command and its jobs have ended. */
  void dropQuestions() {
    over.complete(false);
  }

  private static Verdict refusal(Verdict unanswered, String why) {
    return Verdict.needsSetting(unanswered.rule() + " (" + why + ")", "approve it when asked");
  }
}
