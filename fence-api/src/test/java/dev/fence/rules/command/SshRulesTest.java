package dev.fence.rules.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SshRulesTest {
  private static final Settings LISTED =
      CheckedSettings.EMPTY
          .with(Key.SSH_ALLOWED_HOSTS, List.of("*.test", "web-*-eu", "::1"))
          .with(Key.SSH_DENIED_HOSTS, "prod*.test")
          .with(Key.SSH_ALLOWED_COMMANDS, List.of("ls", "env", "tail -f", "sudo lsof", "rm"))
          .with(Key.SSH_DENIED_COMMANDS, "rm -rf");

  private static Verdict verdict(Settings settings, String script) {
    return CommandRules.of(settings).checkLaunch(List.of("sh", "-c", script)).verdict();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '^',
      textBlock =
          """
          ssh a.test                                  # true  # allowSshHost(*.test)
          ssh -4vp 22 -l prod.test -ikey me@WEB-1-eu  # true  # allowSshHost(web-*-eu)
          ssh ssh://me@[::1]:22 ls                    # true  # allowSshCommand(ls)
          ssh a.test -p 22 -- tail -f x               # true  # allowSshCommand(tail -f)
          ssh a.test 'ls 2>&1 | env ls >/dev/null'    # true  # allowSshCommand(ls)
          ssh a.test sudo lsof -i                     # true  # allowSshCommand(sudo lsof)
          ssh -o HostName=%h.test a                   # true  # allowSshHost
          ssh -V                                      # true  # no command rule
          ssh -G prod.test                            # true  # no command rule
          ssh a@b@PROD1.test.                         # false # denySshHost(prod*.test)
          ssh -J a.test,me@prod.test:22 b.test        # false # denySshHost
          ssh a.test -o 'hostname "prod.test"'        # false # denySshHost
          ssh -W prod.test:22 a.test                  # false # denySshHost
          ssh -NL 1:prod.test:22 a.test               # false # denySshHost
          ssh -oProxyJump=other b.test                # false # SSH host not listed
          ssh -l a.test other                         # false # SSH host not listed
          ssh a.test 'ls; rm -fr x'                   # false # denySshCommand(rm -rf)
          ssh -- a.test -V                            # false # remote command not listed
          ssh a.test ls '&&' id                       # false # remote command not listed
          ssh a.test 'ls $(id)'                       # false # remote command not listed
          ssh a.test env id                           # false # remote command not listed
          ssh a.test sh ls                            # false # remote command not listed
          ssh a.test tail x                           # false # remote command not listed
          ssh -o RemoteCommand=id a.test              # false # remote command not listed
          ssh a.test 'ls > x'                         # false # writes a file
          ssh a.test PATH=. ls                        # false # sets a variable
          """)
  void theRulesApplyInOrder(String script, boolean allowed, String rule) {
    Verdict verdict = verdict(LISTED, script);
    assertThat(verdict.rule()).contains(rule);
    assertThat(verdict.allowed()).isEqualTo(allowed);
  }

  @Test
  void denyListModeRefusesOnlyDeniedAndInheritedCommands() {
    Settings open = LISTED.with(Key.SSH_ALLOW_ALL_COMMANDS, true).with(Key.DENY_COMMANDS, "id");
    Settings inheriting = open.with(Key.SSH_INHERIT_DENY, true);
    assertThat(verdict(open, "ssh a.test 'id; reboot'").allowed()).isTrue();
    assertThat(verdict(open, "ssh a.test sudo rm -rf x").allowed()).isFalse();
    assertThat(verdict(inheriting, "ssh a.test id").rule()).isEqualTo("denyCommand(id)");
    assertThat(verdict(inheriting, "ssh a.test reboot").allowed()).isFalse();
    assertThat(verdict(inheriting, "ssh a.test date").allowed()).isTrue();
  }

  @Test
  void sshIsAnOrdinaryProgramUntilAKeyIsSet() {
    assertThat(verdict(CheckedSettings.EMPTY, "ssh a.test id").allowed()).isTrue();
    Settings oneDenied = CheckedSettings.EMPTY.with(Key.SSH_DENIED_HOSTS, "b.test");
    assertThat(verdict(oneDenied, "ssh a.test").allowed()).isTrue();
    assertThat(verdict(oneDenied, "ssh a.test id").allowed()).isFalse();
  }

  @Test
  void allowingTheProgramLiftsNoSshRule() {
    Settings settings = LISTED.with(Key.DENY_COMMANDS, "ssh").with(Key.ALLOW_COMMANDS, "ssh");
    assertThat(verdict(settings, "ssh prod.test").allowed()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "me@a.test", "a.test:22", "[::1]:22", "a b", "10.0.0.0/8"})
  void aHostPatternThatCouldNeverMatchIsRefused(String pattern) {
    assertThatThrownBy(() -> CheckedSettings.EMPTY.with(Key.SSH_DENIED_HOSTS, pattern))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining(pattern);
  }
}
