package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fence.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A policy file that a release read or wrote means the same to this build. */
class PolicyIT {
  @ParameterizedTest
  @MethodSource(Release.ALL)
  void theStoredPolicyOpensWholeAndRoundTrips(Release release) throws IOException {
    Policy policy = Policy.load(release.file("policy.json"));

    assertThat(policy.warnings()).isEmpty();
    assertThat(JsonLeaves.of(policy.toJson()))
        .containsExactlyInAnyOrderEntriesOf(
            JsonLeaves.of(Files.readString(release.file("policy.json"))));
    assertThat(Policy.parse(policy.toJson())).isEqualTo(policy);
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void theStoredPolicyUsesEveryKeyOfItsRelease(Release release) throws IOException {
    JsonNode stored = JsonLeaves.parse(Files.readString(release.file("policy.json")));

    assertThat(release.list("policy-keys.txt").stream().map(line -> line.split(" ", 2)[0]))
        .filteredOn(key -> stored.at("/" + key.replace('.', '/')).isMissingNode())
        .as("keys that policy.json lacks; toJson writes all but one")
        .containsOnly("extends");
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void theSchemaKeepsEveryKeyTypeAndValue(Release release) throws IOException {
    assertThat(release.list("policy-keys.txt")).isSubsetOf(PolicySchema.typedKeys());
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void everyTemplateCanBeExtended(Release release) throws IOException {
    for (String name : release.list("templates.txt")) {
      Policy child = Policy.parse("{\"extends\": \"" + name + "\"}");
      assertThat(child).as(name).isEqualTo(Policy.template(name)).isNotEqualTo(Policy.defaults());
    }
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void everySandboxRuntimeKeyIsKnown(Release release) throws IOException {
    for (String key : release.list("sandbox-runtime-keys.txt")) {
      assertThat(warningsAbout(key)).as(key).isEmpty();
    }
  }

  /** Otherwise the lack of a warning would prove nothing. */
  @Test
  void anUnknownKeyDrawsAWarning() {
    assertThat(warningsAbout("neverReleased")).singleElement().asString().contains("neverReleased");
  }

  private static List<String> warningsAbout(String key) {
    String closers = "}".repeat(key.split("\\.", -1).length);
    return Policy.parse("{\"" + key.replace(".", "\": {\"") + "\": null" + closers).warnings();
  }
}
