package dev.fence;

import dev.fence.config.PolicyWriter;
import dev.fence.config.json.RecordWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A result as JSON. People store these, so a component is never removed, renamed or retyped. */
record Report(
    int formatVersion,
    List<String> command,
    int exitCode,
    @Nullable String limit,
    long wallTimeMillis,
    long cpuTimeMillis,
    long peakMemoryBytes,
    List<Entry> violations,
    boolean violationsTruncated,
    Map<String, ?> suggestedPolicy) {
  private static final int FORMAT_VERSION = 1;

  record Entry(
      String kind,
      String operation,
      String target,
      String rule,
      boolean explicit,
      String remedy,
      String time,
      long count,
      @Nullable Long pid,
      @Nullable String process,
      boolean harmless) {}

  static String toJson(Result result) {
    return RecordWriter.write(
        new Report(
            FORMAT_VERSION,
            result.origin().argv(),
            result.exitCode(),
            result.limit().map(Event::nameOf).orElse(null),
            result.wallTime().toMillis(),
            result.cpuTime().toMillis(),
            result.peakMemory(),
            result.violations().stream().map(Report::entry).toList(),
            result.violationsTruncated(),
            PolicyWriter.tree(result.suggestedPolicy().settings())));
  }

  private static Entry entry(Violation violation) {
    return new Entry(
        Event.nameOf(violation.kind()),
        violation.operation(),
        violation.target(),
        violation.rule(),
        violation.explicit(),
        violation.remedy(),
        violation.time().toString(),
        violation.count(),
        violation.pid().isPresent() ? violation.pid().getAsLong() : null,
        violation.process().orElse(null),
        violation.harmless());
  }
}
