package dev.fence.testkit.engine;

import dev.fence.Violation;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.reporting.ReportEntry;

/** The violations of one test or container, and how they are put to its author. */
final class TestViolations {
  private static final int SHOWN = 20;

  private final Set<String> fatal = new LinkedHashSet<>();
  private final Set<String> tolerated = new LinkedHashSet<>();
  private boolean shared;

  void add(Violation violation, boolean isFatal, boolean isShared) {
    (isFatal ? fatal : tolerated).add(describe(violation));
    shared |= isFatal && isShared;
  }

  boolean isFatal() {
    return !fatal.isEmpty();
  }

  List<ReportEntry> entries() {
    return tolerated.stream().map(line -> ReportEntry.from("fence.violation", line)).toList();
  }

  /** The test's own failure is most likely an effect of the refusal, so it becomes the cause. */
  TestExecutionResult applyTo(TestExecutionResult result, TestDescriptor node) {
    if (fatal.isEmpty()) {
      return result;
    }
    StringBuilder text = new StringBuilder("The sandbox refused what ");
    text.append(node.isTest() ? "this test tried:" : "was tried outside the test methods:");
    fatal.stream().limit(SHOWN).forEach(line -> text.append("\n  ").append(line));
    if (fatal.size() > SHOWN) {
      text.append("\n  and ").append(fatal.size() - SHOWN).append(" more");
    }
    if (shared) {
      text.append("\nOther tests ran at the same time, and all of them fail for this.")
          .append(" Remove @Execution(CONCURRENT) to see which one it was.");
    }
    AssertionError failure =
        new AssertionError(text.toString(), result.getThrowable().orElse(null));
    failure.setStackTrace(new StackTraceElement[0]);
    return TestExecutionResult.failed(failure);
  }

  private static String describe(Violation violation) {
    String who = violation.process().map(name -> " (" + name + ")").orElse("");
    String line =
        "%s %s%s denied by %s; %s"
            .formatted(
                violation.operation(),
                violation.target(),
                who,
                violation.rule(),
                violation.remedy());
    return line.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }
}
