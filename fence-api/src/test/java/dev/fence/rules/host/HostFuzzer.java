package dev.fence.rules.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;

/** Takes a host pattern, a line end and a host. A host has one spelling, and a denial wins. */
public final class HostFuzzer {
  private HostFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String[] lines = new String(input, UTF_8).split("\n", 2);
    String spelling = lines[lines.length - 1];
    Host host = Host.parse(spelling);
    if (host != null) {
      assertThat(Host.parse(host.text())).isEqualTo(host);
      assertThat(HostPattern.parse(host.withPort(443)).matches(host, 443)).isTrue();
    }

    HostPattern pattern;
    try {
      pattern = HostPattern.parse(lines[0]);
    } catch (SandboxException malformed) {
      return;
    }
    Settings allowing = CheckedSettings.EMPTY.with(Key.ALLOWED_DOMAINS, lines[0]);
    boolean allowed = HostRules.of(allowing).check(spelling, 443).allowed();
    if (host == null || !(host.isLocal() || pattern.matches(host, 443))) {
      assertThat(allowed).isFalse();
    }
    // A denied star only restates the default, and leaves the listed hosts allowed.
    if (!pattern.isAny()) {
      Settings denying = allowing.with(Key.DENIED_DOMAINS, lines[0]);
      assertThat(HostRules.of(denying).check(spelling, 443).allowed()).isFalse();
    }
  }
}
