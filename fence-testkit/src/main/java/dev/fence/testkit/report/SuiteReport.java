package dev.fence.testkit.report;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The content of {@code report.json}. Later releases may add keys to this version. */
public record SuiteReport(int formatVersion, Summary summary, List<Entry> tests) {
  static final int VERSION = 1;

  /** Counts of tests. Only the last includes containers, so that it hides no violation. */
  public record Summary(
      long confined, long audited, long unconfined, long notRun, long withViolations) {}

  /**
   * A test, or a class or engine that tried something outside its tests.
   *
   * @param id JUnit's unique id, without the engine if that is Jupiter or ours
   * @param status {@code passed}, {@code failed}, {@code aborted} or {@code skipped}
   * @param ran false if it was skipped, or its fork never got to it
   * @param audited whether it was only watched, and so not confined
   * @param policy its rules on one line, without secrets, if it ran in a fork
   * @param reason why it was not confined
   * @param time when it ended, in milliseconds since 1970
   */
  public record Entry(
      String id,
      String className,
      String name,
      boolean container,
      String status,
      boolean ran,
      boolean confined,
      boolean audited,
      @Nullable String policy,
      List<String> waived,
      @Nullable String reason,
      List<Attempt> violations,
      long time) {}

  /**
   * Something that the policy does not allow.
   *
   * @param remedy the annotation or policy that would allow it, or why none should
   */
  public record Attempt(String kind, String operation, String target, String rule, String remedy) {}

  static SuiteReport of(List<Entry> entries) {
    Summary summary =
        new Summary(
            count(entries, Entry::confined),
            count(entries, Entry::audited),
            count(entries, test -> test.ran && !test.confined && !test.audited),
            count(entries, test -> !test.ran),
            entries.stream().filter(entry -> !entry.violations.isEmpty()).count());
    return new SuiteReport(VERSION, summary, entries);
  }

  private static long count(List<Entry> entries, Predicate<Entry> which) {
    return entries.stream().filter(entry -> !entry.container).filter(which).count();
  }
}
