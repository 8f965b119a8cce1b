package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** SSH rules, with OpenSSH's client and server. The network rules allow every host used here. */
@EnabledOnOs(OS.LINUX)
final class SshRuleTest extends Conformance {
  private final SshServer server;

  SshRuleTest() throws Exception {
    TestHost.run("chmod", "a+x", root.toString(), outside.toString());
    server = closeLater(new SshServer(outside));
  }

  private Sandbox.Builder reaching() {
    return sandbox().mapHost("dev.test", server.address()).mapHost("prod.test", server.address());
  }

  /** Runs ssh from a script file, so that only the check at its exec can refuse it. */
  private Result ssh(Sandbox.Builder builder, String arguments) throws IOException {
    Path step = script(work.resolve("step"), "ssh -F " + server.clientSettings() + " " + arguments);
    return builder.run(step.toString());
  }

  private void assertRefused(Sandbox.Builder builder, String arguments, String rule)
      throws IOException {
    Result result = fails(ssh(builder, arguments));
    assertThat(serious(result))
        .as(describe(result))
        .anyMatch(v -> v.kind() == Violation.Kind.COMMAND && v.rule().contains(rule));
    assertThat(server.home().resolve("made")).doesNotExist();
  }

  @Test
  void aHostIsJudgedHoweverItIsNamed() throws Exception {
    Sandbox.Builder rules =
        reaching().allowSshHost("*.test").denySshHost("pro*").allowAllSshCommands();
    assertRefused(rules, "-p 22 guest@PROD.test touch made", "denySshHost(pro*)");
    assertRefused(rules, "dev.test -o HostName=prod.test touch made", "denySshHost(pro*)");
    assertRefused(rules, "-J prod.test dev.test touch made", "denySshHost(pro*)");
    assertRefused(
        reaching().allowSshHost("dev.*").allowAllSshCommands(),
        "prod.test touch made",
        "not listed");

    assertThat(succeeds(ssh(rules, "-Tp22 -l guest -- dev.test echo in"))).isEqualTo("in");
    succeeds(ssh(reaching(), "dev.test -o HostName=prod.test touch made"));
    assertThat(server.home().resolve("made")).exists();
  }

  @Test
  void everyPartOfARemoteChainMustBeListed() throws Exception {
    Sandbox.Builder rules = reaching().allowSshHost("dev.test").allowSshCommand("echo");
    assertThat(succeeds(ssh(rules, "dev.test \"echo 'a; touch made'\"")))
        .isEqualTo("a; touch made");
    assertRefused(rules, "dev.test 'echo a && touch made'", "not listed");
    assertRefused(rules, "dev.test 'echo $(touch made)'", "not listed");
    assertRefused(rules, "dev.test 'echo > made'", "writes a file");
    assertRefused(rules, "-o 'RemoteCommand touch made' dev.test", "not listed");

    succeeds(ssh(rules.allowSshCommand("touch"), "dev.test 'echo a && touch made'"));
    assertThat(server.home().resolve("made")).exists();
  }

  @Test
  void denyListModeHeedsItsOwnAndInheritedDenials() throws Exception {
    Sandbox.Builder rules =
        reaching().allowAllSshCommands().denySshCommand("mkdir").denyCommand("touch");
    assertRefused(rules, "dev.test 'true | env mkdir made'", "denySshCommand(mkdir)");
    succeeds(ssh(rules, "dev.test touch other"));
    assertThat(server.home().resolve("other")).exists();
    assertRefused(rules.sshInheritDeny(), "dev.test touch made", "denyCommand(touch)");
  }
}
