package dev.fence.release;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fence.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * The run that every stored report describes: two refused writes, two refused connections, and a
 * limit that ends it. A change here would part it from those reports.
 */
final class ReportedRun {
  /** It ignores SIGPIPE, which would race the limit's SIGKILL for the exit code. */
  private static final String SCRIPT =
      """
      trap '' PIPE
      echo > "$1/données-日本語-😀"
      echo > "$1/kept"
      echo > "$1/kept"
      echo > "/dev/tcp/127.0.0.1/$2"
      echo > /dev/tcp/denied.test/80
      while :; do echo "déjà vu"; done
      """;

  private ReportedRun() {}

  /** Runs it with this build, and returns the report. */
  static String report() throws IOException {
    // Outside /tmp, which a sandbox may replace.
    Path folder = Files.createTempDirectory(Path.of("/var/tmp"), "fence-report").toRealPath();
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      String port = Integer.toString(server.getLocalPort());
      return Sandbox.builder()
          .workingDirectory(folder)
          .denyWrite(folder.resolve("kept"))
          .mapHost("denied.test", (InetSocketAddress) server.getLocalSocketAddress())
          .denyDomain("denied.test")
          .limitOutput(4096)
          .timeout(Duration.ofMinutes(1))
          .run("/bin/bash", "--norc", "-c", SCRIPT, "bash", folder.toString(), port)
          .toJson();
    } finally {
      Files.delete(folder);
    }
  }

  /** Returns a report with fixed text for the folder and the port, which each run picks anew. */
  static JsonNode withFixedPlaces(String report) throws IOException {
    JsonNode argv = JsonLeaves.parse(report).required("command");
    String folder = argv.get(argv.size() - 2).asText();
    String port = argv.get(argv.size() - 1).asText();
    return JsonLeaves.parse(
        report.replace(folder, "/folder").replaceAll("(?<![\\d.])" + port + "\\b", "1"));
  }
}
