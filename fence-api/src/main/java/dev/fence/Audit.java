package dev.fence;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.command.Ruling;
import dev.fence.rules.file.BuiltIn;
import dev.fence.spi.ExecJudge;
import dev.fence.spi.Refusal;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** An audit: commands run under rules that allow all they can, and are judged by the real ones. */
final class Audit {
  /** What an audit gives up. */
  static final Set<Protection> LIFTED = EnumSet.range(Protection.FILE_WRITES, Protection.COMMANDS);

  private Audit() {}

  /** Returns the policy under which an audited command runs. */
  static Policy relaxed(Policy policy) {
    Settings settings = policy.settings();
    for (Key key :
        List.of(
            Key.DENY_READ,
            Key.DENY_WRITE,
            Key.DEFAULT_DENY_READ,
            Key.STRICT_DENY_READ,
            Key.DENIED_DOMAINS,
            Key.LOCAL_PORTS)) {
      settings = settings.without(key);
    }
    return policy.with(
        settings
            .with(Key.ALLOW_WRITE, List.of("/", "/tmp"))
            .with(Key.ALLOW_PROTECTED, Stream.of(BuiltIn.values()).map(BuiltIn::id).toList())
            .with(Key.REPORT_READS, true)
            .with(Key.ALLOW_PTY, true)
            .with(Key.ALLOWED_DOMAINS, "*")
            .with(Key.ALLOW_LOCAL_OUTBOUND, true)
            .with(Key.ALLOW_ALL_UNIX_SOCKETS, true));
  }

  /** Returns a judge that reports what another would refuse, and allows it. */
  static ExecJudge lenient(ExecJudge strict, Consumer<Refusal> refusals) {
    return (exec, pid) ->
        strict
            .judge(exec, pid)
            .thenApply(
                ruling -> {
                  if (!ruling.verdict().allowed()) {
                    refusals.accept(
                        Refusal.of(
                            Violation.Kind.COMMAND, "run", ruling.command(), ruling.verdict()));
                  }
                  return new Ruling(Verdict.allow("audit"), ruling.command());
                });
  }
}
