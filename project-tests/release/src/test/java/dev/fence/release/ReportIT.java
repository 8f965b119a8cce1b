package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A program that reads the reports of a release can read those of this build. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the stored reports are of a run on Linux")
class ReportIT {
  /** Measurements, and advice whose wording may improve. Only their types are held. */
  private static final Pattern UNSTABLE =
      Pattern.compile(
          "wallTimeMillis|cpuTimeMillis|peakMemoryBytes|violations\\[\\d+]\\.(time|pid|remedy)");

  private static String today;

  @BeforeAll
  static void run() throws IOException {
    today = ReportedRun.report();
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void everyKeyKeepsItsType(Release release) throws IOException {
    assertThat(release.list("report-keys.txt")).isSubsetOf(JsonLeaves.typedKeys(today));
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void theSameRunGivesTheStoredValues(Release release) throws IOException {
    JsonNode stored = ReportedRun.withFixedPlaces(Files.readString(release.file("report.json")));
    List<JsonNode> targets = stored.required("violations").findValues("target");

    assertThat(stableValues(ReportedRun.withFixedPlaces(today), targets))
        .containsAllEntriesOf(stableValues(stored, targets));
  }

  @Test
  void timesStayIsoInstantsInUtc() throws IOException {
    assertThat(JsonLeaves.parse(today).required("violations").findValuesAsText("time"))
        .isNotEmpty()
        .allMatch(time -> time.matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?Z"));
  }

  /** The host's C library adds refusals of its own, and decides how often a name is asked for. */
  private static Map<String, JsonNode> stableValues(JsonNode report, List<JsonNode> targets)
      throws IOException {
    ArrayNode violations = report.withArrayProperty("violations");
    violations.removeIf(violation -> !targets.contains(violation.get("target")));
    for (JsonNode violation : violations) {
      if (violation.path("operation").asText().equals("resolve")) {
        ((ObjectNode) violation).remove("count");
      }
    }
    Map<String, JsonNode> values = JsonLeaves.of(report.toString());
    values.keySet().removeIf(UNSTABLE.asMatchPredicate());
    return values;
  }
}
