package dev.fence.rules.command;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deny rules, and the allow rules that lift them. Immutable. */
public final class Denials {
  static final String REMEDY = "if it is meant to run, run it outside the sandbox";

  /** A deny rule, and the verdict on what it matches. */
  record Denial(CommandRule rule, Verdict verdict) {}

  private final List<Denial> denials;
  private final List<CommandRule> allowed;

  Denials(List<Denial> denials, List<CommandRule> allowed) {
    this.denials = denials;
    this.allowed = allowed;
  }

  /** Compiles the rules for local commands. */
  public static Denials local(Settings settings) {
    List<Denial> denials = new ArrayList<>();
    for (CommandRule rule : parse(settings, Key.DENY_COMMANDS)) {
      denials.add(new Denial(rule, Verdict.forbid("denyCommand(" + rule.text() + ")", REMEDY)));
    }
    if (settings.flag(Key.USE_DEFAULT_COMMANDS, true)) {
      denials.addAll(DefaultDenials.HOST);
      if (!settings.flag(Key.ALLOW_NESTED_SANDBOXES)) {
        denials.addAll(DefaultDenials.NAMESPACES);
      }
    }
    return new Denials(denials, parse(settings, Key.ALLOW_COMMANDS));
  }

  /** Compiles the rules that ask. Their verdict is the one for when nobody can be asked. */
  static Denials asked(Settings settings) {
    List<Denial> questions = new ArrayList<>();
    for (CommandRule rule : parse(settings, Key.ASK_COMMANDS)) {
      String remedy = "run it where somebody can be asked (onAskedCommand, --ask)";
      questions.add(
          new Denial(rule, Verdict.needsSetting("askCommand(" + rule.text() + ")", remedy)));
    }
    return new Denials(questions, parse(settings, Key.ALLOW_COMMANDS));
  }

  static List<CommandRule> parse(Settings settings, Key key) {
    List<CommandRule> rules = new ArrayList<>();
    for (String text : settings.list(key)) {
      rules.add(CommandRule.parse(text));
    }
    return rules;
  }

  /** Returns whether nothing is denied. */
  public boolean isEmpty() {
    return denials.isEmpty();
  }

  private boolean coversPipelines() {
    return denials.stream().anyMatch(denial -> denial.rule.isPipeline());
  }

  /**
   * Judges the readings of one command. An allow rule lifts a denial only for the program that was
   * denied: allowing {@code node} does not allow {@code npm publish}.
   *
   * @return nothing if no denial matches
   */
  public Optional<Verdict> judge(List<CommandReading> calls) {
    Optional<Verdict> lifted = Optional.empty();
    for (Denial denial : denials) {
      boolean matched = false;
      Optional<Verdict> allowance = Optional.empty();
      for (CommandReading call : calls) {
        if (allowance.isEmpty() && denial.rule.mayMatch(call)) {
          matched = true;
          allowance = allowance(call);
        }
      }
      if (allowance.isPresent()) {
        lifted = allowance;
      } else if (matched) {
        return Optional.of(denial.verdict);
      }
    }
    return lifted;
  }

  private Optional<Verdict> allowance(CommandReading call) {
    return allowed.stream()
        .filter(rule -> rule.surelyMatches(call))
        .findFirst()
        .map(rule -> Verdict.allow("allowCommand(" + rule.text() + ")"));
  }

  /**
   * Judges every pipeline and every step of a script, to any depth.
   *
   * @return the first refusal, or else the last verdict that a rule gave
   */
  public Optional<Ruling> judgeAll(
      List<List<Step>> script, Function<List<CommandReading>, Optional<Verdict>> judge) {
    List<Ruling> rulings = new ArrayList<>();
    collect(script, judge, rulings);
    return rulings.stream().reduce((first, next) -> first.verdict().allowed() ? next : first);
  }

  private void collect(
      List<List<Step>> script,
      Function<List<CommandReading>, Optional<Verdict>> judge,
      List<Ruling> rulings) {
    for (List<Step> pipeline : script) {
      for (Denial denial : pipeline.size() > 1 ? denials : List.<Denial>of()) {
        if (denial.rule.isPipeline()
            && denial.rule.mayMatchPipeline(pipeline)
            && allowed.stream().noneMatch(rule -> rule.surelyMatchesPipeline(pipeline))) {
          String line = pipeline.stream().map(Step::line).collect(Collectors.joining(" | "));
          rulings.add(new Ruling(denial.verdict, line));
        }
      }
      for (Step step : pipeline) {
        judge.apply(step.calls()).ifPresent(v -> rulings.add(new Ruling(v, step.line())));
        collect(step.inner(), judge, rulings);
      }
    }
  }

  /** Judges the pipelines, and nothing else, of a script that a shell is given as an argument. */
  public Optional<Ruling> judgePipelines(List<CommandReading> calls) {
    return calls.stream()
        .filter(CommandReading::isShell)
        .findFirst()
        .filter(shell -> coversPipelines())
        .flatMap(shell -> judgeAll(Wrappers.startedBy(shell, "", 0), step -> Optional.empty()));
  }

  /** Returns the names of the programs that no use of is allowed, with {@code *} as a wildcard. */
  public List<String> wholePrograms() {
    return singleCommands()
        .filter(ArgumentPattern::isWholeProgram)
        .filter(
            pattern -> allowed.stream().noneMatch(rule -> overlap(rule.stages().get(0), pattern)))
        .map(ArgumentPattern::programName)
        .distinct()
        .toList();
  }

  /** Returns the programs that a rule names without a wildcard, pipelines aside. */
  Stream<String> namedPrograms() {
    return singleCommands()
        .map(ArgumentPattern::program)
        .filter(Wildcard::isLiteral)
        .map(Wildcard::pattern);
  }

  /** Adds the names that a denied program can have, with {@code *} as a wildcard. */
  void addNamesTo(Set<String> names) {
    singleCommands().forEach(pattern -> pattern.addNamesTo(names));
  }

  private Stream<ArgumentPattern> singleCommands() {
    return denials.stream()
        .filter(denial -> !denial.rule.isPipeline())
        .map(denial -> denial.rule.stages().get(0));
  }

  private static boolean overlap(ArgumentPattern first, ArgumentPattern second) {
    Wildcard a = first.program();
    Wildcard b = second.program();
    return a.matches(b.pattern()) || b.matches(a.pattern()) || (!a.isLiteral() && !b.isLiteral());
  }
}
