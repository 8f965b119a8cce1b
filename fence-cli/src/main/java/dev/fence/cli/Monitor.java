package dev.fence.cli;

import dev.fence.Result;
import dev.fence.Violation;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes what happens to a command, as it happens, to standard error or to a log file. */
final class Monitor {
  private final @Nullable OutputFile log;

  /** While a command has the terminal it is in raw mode, where a line feed keeps the column. */
  private final String lineEnd = Console.isTerminal(2) ? "\r\n" : "\n";

  private final Set<List<Object>> shown = new HashSet<>();

  Monitor(@Nullable OutputFile log) {
    this.log = log;
    if (log != null) {
      log.write("");
    }
  }

  synchronized void say(String text) {
    for (String line : text.lines().toList()) {
      if (log == null) {
        Console.toError("fence: " + line + lineEnd);
      } else {
        log.write(Instant.now() + " " + line + "\n");
      }
    }
  }

  synchronized void violation(Violation violation) {
    if (shown.add(List.of(violation.kind(), violation.operation(), violation.target()))) {
      say(violation.toString());
    }
  }

  /** Adds the counts of what was repeated, and what a busy listener had not yet been told. */
  synchronized void finish(Result result) {
    for (Violation violation : result.violations()) {
      if (violation.count() > 1) {
        say(violation.toString());
      } else {
        violation(violation);
      }
    }
    if (result.violationsTruncated()) {
      say("there were more violations than could be kept");
    }
  }
}
