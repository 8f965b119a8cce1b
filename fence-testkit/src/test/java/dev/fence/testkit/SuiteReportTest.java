package dev.fence.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.config.json.ValueCodec;
import dev.fence.testkit.report.SuiteReport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** The line that ends a run, and the report. */
@Timeout(180)
class SuiteReportTest {
  private static final String KEY = "dev.fence.testkit.";

  @Sandboxed(allowDomain = "shop.test")
  static class Confined {
    @Test
    void behaves() {}

    @Test
    @DisplayName("<script>alert(1)</script>")
    void strays() {
      assertThatIOException().isThrownBy(() -> Files.createFile(Path.of("target/<b>&.txt")));
    }

    @Test
    @Disabled("to be counted")
    void rests() {}
  }

  static class Plain {
    @Test
    void runsOutside() {}
  }

  private static String printedBy(LauncherDiscoveryRequestBuilder request) {
    PrintStream real = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setErr(new PrintStream(printed, true, UTF_8));
    try {
      Launched.run(request);
    } finally {
      System.setErr(real);
    }
    return printed.toString(UTF_8);
  }

  private static SuiteReport read(Path folder) throws IOException {
    return ValueCodec.read(Files.readAllBytes(folder.resolve("report.json")), SuiteReport.class);
  }

  @Test
  void aRunThatConfinedNothingSaysSo() {
    assertThat(printedBy(Launched.request(Plain.class)))
        .isEqualTo(
            "Fence: 0 of 1 test ran confined (dev.fence.testkit.policy is not set in the test JVM).\n");
  }

  @Test
  void theReportTellsWhatRanWhereAndWhatItTriedOverAllPlansOfABuild(@TempDir Path temp)
      throws IOException {
    Path folder = temp.resolve("new/report");
    String printed =
        printedBy(
            Launched.request(Confined.class)
                .configurationParameter(KEY + "waive", "file-metadata, ")
                .configurationParameter(KEY + "report", folder.toString()));
    printedBy(Launched.request(Plain.class).configurationParameter(KEY + "report", "" + folder));

    assertThat(printed)
        .contains("2 of 2 tests ran confined, 1 with violations; waived: [FILE_METADATA].")
        .contains(folder.resolve("index.html").toString());
    SuiteReport report = read(folder);
    assertThat(report.summary()).isEqualTo(new SuiteReport.Summary(2, 0, 1, 1, 1));
    assertThat(report.tests())
        .filteredOn(test -> !test.violations().isEmpty())
        .singleElement()
        .satisfies(
            test -> {
              assertThat(test.status()).isEqualTo("failed");
              assertThat(test.policy()).contains("shop.test");
              assertThat(test.violations().get(0).remedy()).contains("@Sandboxed(allowWrite = ");
            });
    assertThat(Files.readString(folder.resolve("index.html")))
        .contains("&lt;script&gt;", "target/&lt;b&gt;&amp;.txt", "runsOutside", "no @Sandboxed")
        .doesNotContain("<script", "src=", "href=");
  }

  @ParameterizedTest
  @CsvSource({
    "forks, reuse, per-class or shared",
    "waive, NETWORKS, FILE_WRITES",
    "report, true, give a folder",
    "report, pom.xml, give a folder"
  })
  void aBadValueStopsTheRun(String key, String value, String remedy) {
    assertThatThrownBy(
            () ->
                Launched.run(
                    Launched.request(Plain.class).configurationParameter(KEY + key, value)))
        .hasStackTraceContaining(remedy);
  }

  @Sandboxed
  static class Writes {
    static final Path FILE = Path.of("target/audited.txt");

    @Test
    void writes() throws IOException {
      Files.writeString(FILE, "let through");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anAuditLetsActsThroughAndSaysThatNothingIsConfined(@TempDir Path folder) throws IOException {
    Files.deleteIfExists(Writes.FILE);

    String printed =
        printedBy(
            Launched.request(Writes.class)
                .configurationParameter(KEY + "audit", "true")
                .configurationParameter(KEY + "report", folder.toString()));

    assertThat(Writes.FILE).hasContent("let through");
    assertThat(printed).contains("NOTHING IS CONFINED", "0 of 1 test ran confined; AUDIT");
    assertThat(read(folder).summary()).isEqualTo(new SuiteReport.Summary(0, 1, 0, 0, 1));
    assertThat(read(folder).tests().get(0).status()).isEqualTo("passed");
    assertThat(folder.resolve("index.html")).content().contains("nothing was confined");
  }
}
