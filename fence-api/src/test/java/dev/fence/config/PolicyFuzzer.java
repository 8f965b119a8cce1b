package dev.fence.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Policy;
import dev.fence.SandboxException;
import dev.fence.config.json.JsonReader;

/** A policy file is rejected with a printable message, or else survives being written and read. */
public final class PolicyFuzzer {
  private PolicyFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    Policy policy;
    try {
      // A parent would be a file of this machine, chosen at random.
      if (!JsonReader.read("policy", text).get(PolicyReader.EXTENDS).isNull()) {
        return;
      }
      policy = Policy.parse(text);
    } catch (SandboxException e) {
      assertThat(e.getMessage()).doesNotContain("\033", "\0");
      return;
    }
    assertThat(String.join("", policy.warnings())).doesNotContain("\033", "\0", "\n");
    assertThat(Policy.parse(new String(policy.toJson().getBytes(UTF_8), UTF_8))).isEqualTo(policy);
  }
}
