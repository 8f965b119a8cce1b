package dev.fence.rules.command;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides which programs may run, and what {@code ssh} may do. Immutable. */
public final class CommandRules {
  private static final Verdict NO_RULE = Verdict.allow("default (no command rule)");

  private final Denials denials;
  private final @Nullable SshRules ssh;
  private final List<String> exceptions;
  private final @Nullable CommandRules questions;

  /** Takes the allow rules that may lift a denial. Any allow rule lifts a question. */
  private CommandRules(Settings settings, List<String> exceptions) {
    this.exceptions = exceptions;
    denials =
        Denials.local(settings.without(Key.ALLOW_COMMANDS).with(Key.ALLOW_COMMANDS, exceptions));
    ssh = new SshRules(settings, denials);
    questions = settings.has(Key.ASK_COMMANDS) ? new CommandRules(Denials.asked(settings)) : null;
  }

  private CommandRules(Denials asked) {
    denials = asked;
    ssh = null;
    exceptions = List.of();
    questions = null;
  }

  /** Compiles the command and SSH settings. */
  public static CommandRules of(Settings settings) {
    return new CommandRules(settings, settings.list(Key.ALLOW_COMMANDS));
  }

  /** Compiles settings that extend these, whose further allow rules lift no denial. */
  public CommandRules extendedTo(Settings settings) {
    return new CommandRules(settings, exceptions);
  }

  /** Returns rules that refuse just what has to be asked about, or null if nothing has. */
  public @Nullable CommandRules questions() {
    return questions;
  }

  public static void validate(Key key, String value) {
    if (key == Key.SSH_ALLOWED_HOSTS || key == Key.SSH_DENIED_HOSTS) {
      SshRules.validateHost(value);
    } else {
      var unused = CommandRule.parse(value);
    }
  }

  /** Returns whether no exec could be refused. */
  public boolean isEmpty() {
    return denials.isEmpty() && (ssh == null || !ssh.isActive()) && questions == null;
  }

  /**
   * Returns the base names of the programs that are denied whatever their arguments, and that no
   * allow rule is about. A name may hold {@code *}, as {@code mkfs.*} does.
   */
  public List<String> deniedPrograms() {
    return denials.wholePrograms();
  }

  /** Returns the base names of the programs that a deny, ask or SSH rule names with no wildcard. */
  public Set<String> namedPrograms() {
    Set<String> names = new TreeSet<>(denials.namedPrograms().toList());
    if (ssh != null && ssh.isActive()) {
      names.add("ssh");
    }
    if (questions != null) {
      names.addAll(questions.namedPrograms());
    }
    return names;
  }

  /**
   * Returns names, with {@code *} for any text, of which an exec has one if a rule can refuse it or
   * ask about it: as the last name of its path, its real path or its {@code argv[0]}.
   */
  public Set<String> programsToJudge() {
    Set<String> names = new HashSet<>(CommandReading.standIns());
    denials.addNamesTo(names);
    if (ssh != null && ssh.isActive()) {
      names.add("ssh");
    }
    if (questions != null) {
      questions.denials.addNamesTo(names);
    }
    return names;
  }

  /** Judges a command before launch, seeing through shells and wrappers. */
  public Ruling checkLaunch(List<String> argv) {
    String line = String.join(" ", argv);
    try {
      return isEmpty()
          ? new Ruling(NO_RULE, line)
          : denials
              .judgeAll(List.of(List.of(Step.of(argv))), this::judge)
              .orElse(new Ruling(NO_RULE, line));
    } catch (Step.TooDeepException e) {
      return unreadable(e, line);
    }
  }

  /**
   * Judges one exec, and never throws. What that program starts is judged at its own exec, but for
   * the pipelines in a shell's {@code -c} script, which no later exec shows.
   */
  public Ruling checkExec(Exec exec) {
    String line = String.join(" ", exec.argv());
    try {
      List<CommandReading> calls =
          CommandReading.readings(exec.path(), exec.realPath(), exec.argv());
      Verdict verdict = judge(calls).orElse(NO_RULE);
      if (verdict.allowed()) {
        return denials.judgePipelines(calls).orElse(new Ruling(verdict, line));
      }
      return new Ruling(GitSteps.isInner(exec) ? Verdict.allow("git's own step") : verdict, line);
    } catch (RuntimeException e) {
      return unreadable(e, line);
    }
  }

  private Optional<Verdict> judge(List<CommandReading> calls) {
    Optional<Verdict> local = denials.judge(calls);
    return ssh == null || (local.isPresent() && !local.get().allowed())
        ? local
        : ssh.judge(calls).or(() -> local);
  }

  private static Ruling unreadable(RuntimeException cause, String line) {
    String rule = "the command rules, which cannot judge it (" + cause.getMessage() + ")";
    return new Ruling(Verdict.forbid(rule, "simplify it, or put it in a script file"), line);
  }
}
