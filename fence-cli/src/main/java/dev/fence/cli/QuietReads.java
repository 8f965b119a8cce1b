package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;

/** Spares a run that nobody watches the cost of reporting reads, and says how to see them. */
final class QuietReads {
  private final Policy written;

  /** Makes the builder's reads quiet, unless its policy asks for reports. */
  QuietReads(Sandbox.Builder builder) {
    written = builder.toPolicy();
    builder.quietReads();
  }

  /** A program's own "Permission denied" may be all that shows of a refused read. */
  void explain(Result result) {
    if (result.exitCode() == 0 || result.limit().isPresent()) {
      return;
    }
    String json = written.toJson();
    if (json.contains("\"denyRead\":") && !json.contains("\"reportReads\": true")) {
      boolean alwaysQuiet = json.contains("\"quietReads\": true");
      Console.note(
          "if a file could not be read, -m shows refused reads"
              + (alwaysQuiet ? " together with --report-reads" : ""));
    }
  }
}
