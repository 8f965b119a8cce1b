package dev.fence.rules.command;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Decides which hosts {@code ssh} may name, and what it may run there. Immutable. */
public final class SshRules {
  private static final List<Key> KEYS =
      List.of(
          Key.SSH_ALLOWED_HOSTS,
          Key.SSH_DENIED_HOSTS,
          Key.SSH_ALLOWED_COMMANDS,
          Key.SSH_DENIED_COMMANDS,
          Key.SSH_ALLOW_ALL_COMMANDS,
          Key.SSH_INHERIT_DENY);

  private final Settings settings;
  private final Denials local;
  private final Denials denied;
  private final List<CommandRule> allowed;
  private final boolean active;

  /** Compiles the SSH settings, beside the rules for local commands that they may inherit. */
  public SshRules(Settings settings, Denials local) {
    this.settings = settings;
    this.local = local;
    List<Denials.Denial> denials = new ArrayList<>();
    for (CommandRule rule : Denials.parse(settings, Key.SSH_DENIED_COMMANDS)) {
      denials.add(new Denials.Denial(rule, forbid("denySshCommand", rule.text())));
    }
    denied = new Denials(denials, List.of());
    allowed = Denials.parse(settings, Key.SSH_ALLOWED_COMMANDS);
    active = KEYS.stream().anyMatch(settings::has);
  }

  /** Refuses a host pattern that could never match. */
  public static void validateHost(String pattern) {
    boolean hasPort = pattern.matches("[^:]*:[^:]*|.*]:.*");
    if (!pattern.matches("[\\p{L}\\p{N}*._:%\\[\\]-]+") || hasPort) {
      throw Text.invalid(
          "SSH host", pattern, "give a name or an address, with * anywhere and no user or port");
    }
  }

  /** Returns whether the policy says anything about SSH. If not, ssh is a program like others. */
  public boolean isActive() {
    return active;
  }

  /** Judges the readings of one command, and returns nothing if it makes no SSH connection. */
  public Optional<Verdict> judge(List<CommandReading> calls) {
    for (CommandReading call : calls) {
      if (active && call.name().equals("ssh")) {
        SshLine line = new SshLine(call.args());
        return line.connects() ? Optional.of(judge(line)) : Optional.empty();
      }
    }
    return Optional.empty();
  }

  private Verdict judge(SshLine line) {
    for (List<String> hosts : List.of(line.hosts, line.mentioned)) {
      for (String host : hosts) {
        Optional<String> rule = matching(Key.SSH_DENIED_HOSTS, host);
        if (rule.isPresent()) {
          return forbid("denySshHost", rule.get());
        }
      }
    }
    Verdict verdict = Verdict.allow("default (no SSH host list)");
    for (String host : settings.has(Key.SSH_ALLOWED_HOSTS) ? line.hosts : List.<String>of()) {
      Optional<String> rule = matching(Key.SSH_ALLOWED_HOSTS, host);
      if (rule.isEmpty()) {
        return Verdict.needsSetting(
            "default (SSH host not listed)", listIn(Key.SSH_ALLOWED_HOSTS, host));
      }
      verdict = Verdict.allow("allowSshHost(" + rule.get() + ")");
    }
    for (String command : line.remoteCommands) {
      if (verdict.allowed()) {
        verdict = judgeRemote(Step.ofScript(command, 0), verdict);
      }
    }
    return verdict;
  }

  private Optional<String> matching(Key key, String host) {
    return settings.list(key).stream()
        .filter(pattern -> Wildcard.of(SshLine.normalise(pattern)).matches(host))
        .findFirst();
  }

  private Verdict judgeRemote(List<List<Step>> script, Verdict ifEmpty) {
    Optional<Verdict> refusal = refusal(denied, script);
    if (refusal.isEmpty() && settings.flag(Key.SSH_INHERIT_DENY)) {
      refusal = refusal(local, script);
    }
    if (refusal.isPresent()) {
      return refusal.get();
    }
    return settings.flag(Key.SSH_ALLOW_ALL_COMMANDS)
        ? Verdict.allow("allowAllSshCommands()")
        : requireListed(script, ifEmpty);
  }

  private static Optional<Verdict> refusal(Denials denials, List<List<Step>> script) {
    return denials.judgeAll(script, denials::judge).map(Ruling::verdict).filter(v -> !v.allowed());
  }

  private Verdict requireListed(List<List<Step>> script, Verdict ifEmpty) {
    Verdict verdict = ifEmpty;
    for (List<Step> pipeline : script) {
      Optional<CommandRule> whole =
          allowed.stream().filter(rule -> rule.surelyMatchesPipeline(pipeline)).findFirst();
      for (Step step : pipeline) {
        verdict = verdict.allowed() ? requireListed(step, whole) : verdict;
      }
    }
    return verdict;
  }

  private static String listIn(Key key, String value) {
    return "the policy's " + key.path() + " would have to list " + Text.quoted(value);
  }

  private Verdict requireListed(Step step, Optional<CommandRule> pipelineRule) {
    if (!step.plain()) {
      return Verdict.needsSetting(
          "default (remote command sets a variable or writes a file)", "leave that out");
    }
    List<CommandRule> rules =
        pipelineRule
            .map(List::of)
            .orElseGet(
                () ->
                    allowed.stream()
                        .filter(
                            rule -> step.calls().stream().limit(1).anyMatch(rule::surelyMatches))
                        .toList());
    if (rules.isEmpty()) {
      return Verdict.needsSetting(
          "default (remote command not listed)", listIn(Key.SSH_ALLOWED_COMMANDS, step.line()));
    }
    Verdict verdict = Verdict.allow("allowSshCommand(" + rules.get(0).text() + ")");
    // Listing "env" or "find" does not list what they can start; "sudo systemctl status" does.
    boolean namesInner =
        pipelineRule.isEmpty()
            && step.inner().size() == 1
            && step.inner().get(0).size() == 1
            && rules.stream().anyMatch(rule -> namesProgram(rule, step.inner().get(0).get(0)));
    return namesInner ? verdict : requireListed(step.inner(), verdict);
  }

  private static boolean namesProgram(CommandRule rule, Step wrapped) {
    return wrapped.plain()
        && wrapped.inner().isEmpty()
        && !wrapped.words().isEmpty()
        && rule.stages().get(0).hasWord(wrapped.words().get(0));
  }

  private static Verdict forbid(String method, String rule) {
    return Verdict.forbid(method + "(" + rule + ")", "remove that rule");
  }
}
