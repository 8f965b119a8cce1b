package dev.fence;

import dev.fence.config.PolicyWriter;
import dev.fence.config.json.JsonWriter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Spells a result as JSON. People store these, so a key is never removed, renamed or retyped. */
final class Report {
  private static final int FORMAT_VERSION = 1;

  private Report() {}

  static String toJson(Result result) {
    Map<String, @Nullable Object> report = new LinkedHashMap<>();
    report.put("formatVersion", FORMAT_VERSION);
    report.put("command", result.origin().argv());
    report.put("exitCode", result.exitCode());
    report.put("limit", result.limit().map(Report::name).orElse(null));
    report.put("wallTimeMillis", result.wallTime().toMillis());
    report.put("cpuTimeMillis", result.cpuTime().toMillis());
    report.put("peakMemoryBytes", result.peakMemory());
    report.put("violations", result.violations().stream().map(Report::entry).toList());
    report.put("violationsTruncated", result.violationsTruncated());
    report.put("suggestedPolicy", PolicyWriter.tree(result.suggestedPolicy().settings()));
    return JsonWriter.write(report);
  }

  private static Map<String, @Nullable Object> entry(Violation violation) {
    Map<String, @Nullable Object> entry = new LinkedHashMap<>();
    entry.put("kind", name(violation.kind()));
    entry.put("operation", violation.operation());
    entry.put("target", violation.target());
    entry.put("rule", violation.rule());
    entry.put("explicit", violation.explicit());
    entry.put("remedy", violation.remedy());
    entry.put("time", violation.time().toString());
    entry.put("count", violation.count());
    entry.put("pid", violation.pid().isPresent() ? violation.pid().getAsLong() : null);
    entry.put("process", violation.process().orElse(null));
    entry.put("harmless", violation.harmless());
    return entry;
  }

  private static String name(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
