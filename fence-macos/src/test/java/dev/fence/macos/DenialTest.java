package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.spi.Refusal;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The lines follow excerpts in public reports, since their format has no official reference. */
class DenialTest {
  private static Optional<Denial> parse(String message) {
    return Denial.parse(
        "{\"backtrace\":{\"frames\":[{\"processID\":7}]},\"eventMessage\":\""
            + message
            + "\",\"processImagePath\":\"\\/kernel\",\"processID\":0}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Sandbox: cat(12) deny(1) file-read-data \\/a b | cat | 12 | file-read-data | /a b | 1",
        "Sandbox: cat(12) deny file-read-data /a | cat | 12 | file-read-data | /a | 1",
        "Sandbox: A (B)(12) deny(1) pseudo-tty | A (B) | 12 | pseudo-tty | '' | 1",
        "Sandbox: sh(12) deny(1) process-exec* /a | sh | 12 | process-exec* | /a | 1",
        "1 duplicate report for Sandbox: sh(12) deny(1) mach-lookup a | sh | 12 | mach-lookup | a | 1",
        "34 duplicate reports for Sandbox: sh(12) deny(1) signal | sh | 12 | signal | '' | 34",
        "Sandbox: 4 duplicate reports for sh deny(1) signal | sh | 0 | signal | '' | 4"
      })
  void readsEachShapeOfMessage(
      String message, String process, long pid, String operation, String target, int count) {
    assertThat(parse(message + "\\ntag"))
        .contains(new Denial(process, pid, operation, target, "tag", count));
  }

  @Test
  void aFileNameCannotPassForATagOrAnotherDenial() {
    assertThat(
            parse("Sandbox: sh(1) deny(1) file-write-create /a(2) deny(1) signal\\nforged\\ntag"))
        .contains(
            new Denial("sh", 1, "file-write-create", "/a(2) deny(1) signal\nforged", "tag", 1));
  }

  @Test
  void skipsAllButTheKernelsTaggedDenials() {
    String denial = "\"eventMessage\":\"Sandbox: sh(1) deny(1) signal\\ntag\"";
    assertThat(Denial.parse("{\"processID\":0," + denial + "}")).isPresent();
    assertThat(
            List.of(
                "",
                "Filtering the log data using \"x\"",
                "{\"count\":3,\"finished\":1}",
                "{\"processID\":0,\"eventMessage\":\"Sandbox: sh(1",
                "{\"processID\":0,\"eventMessage\":null}",
                "{\"processID\":0,\"eventMessage\":\"Sandbox: sh(1) deny(1) signal\"}",
                "{\"processID\":501," + denial + "}",
                "{" + denial + "}"))
        .allMatch(line -> Denial.parse(line).isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "file-read-data | /w.test/key | READ | /w.test/key | denyRead(key) | false",
        "file-write-create | /x.test | WRITE | /x.test | allowWrite(\"/x.test\") | false",
        "file-write-data | /w.test/.zshrc | WRITE | /w.test/.zshrc | shell-startup | false",
        "file-write-unlink | /w.test | WRITE | /w.test | the macOS profile | false",
        "process-exec* | /w.test/key | READ | /w.test/key | denyRead(key) | false",
        "process-exec* | /bin/decoy | COMMAND | decoy | denyCommand(decoy) | false",
        "network-outbound | /x.test | SOCKET | /x.test | allowUnixSocket | false",
        "network-outbound | remote:*:443 | HOST | *:443 | HTTPS_PROXY | false",
        "network-outbound | 127.0.0.1:81 | PORT | 127.0.0.1:81 | allowLocalPort(81) | false",
        "network-bind | local:*:81 | PORT | *:81 | allowLocalBinding | false",
        "mach-lookup | test.a | CALL | mach-lookup test.a | macos.mach.lookup | false",
        "mach-lookup | com.apple.diagnosticd | CALL | mach-lookup com.apple.diagnosticd | Mach | true",
        "file-read-data | /dev/ttys003 | READ | /dev/ttys003 | devices | true",
        "file-write-data | /private/tmp | WRITE | /private/tmp | allowWrite | true",
        "file-write-create | /private/tmp/a | WRITE | /private/tmp/a | allowWrite | false",
        "sysctl-read | security.mac | CALL | sysctl-read security.mac | profile | true"
      })
  void namesTheRuleAndTheRemedy(
      String operation, String logged, String kind, String target, String advice, boolean noise) {
    Settings settings =
        CheckedSettings.EMPTY
            .with(Key.ALLOW_WRITE, ".")
            .with(Key.DENY_READ, "key")
            .with(Key.DENY_COMMANDS, "decoy");
    Refusal refusal =
        new Refusals(Planned.rules(settings, "/w.test"))
            .of(new Denial("sh", 12, operation, logged, "tag", 1));
    assertThat(refusal.kind()).hasToString(kind);
    assertThat(refusal.target()).isEqualTo(target);
    assertThat(refusal.verdict().rule() + refusal.verdict().remedy()).contains(advice);
    assertThat(refusal.harmless()).isEqualTo(noise);
    assertThat(refusal.pid()).isEqualTo(12);
  }
}
