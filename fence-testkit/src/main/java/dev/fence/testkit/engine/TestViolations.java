package dev.fence.testkit.engine;

import dev.fence.Policy;
import dev.fence.Violation;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.report.SuiteListener;
import dev.fence.testkit.report.SuiteReport;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.EngineExecutionListener;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.reporting.ReportEntry;

/** The violations of one test or container, and how they are put to its author. */
final class TestViolations {
  private static final int SHOWN = 20;

  private final Set<String> fatal = new LinkedHashSet<>();
  private final Set<String> tolerated = new LinkedHashSet<>();
  private final Set<SuiteReport.Attempt> attempts = new LinkedHashSet<>();
  private boolean shared;
  private boolean inSharedFork;

  void add(Violation violation, boolean isFatal, boolean isShared) {
    (isFatal ? fatal : tolerated).add(describe(violation));
    attempts.add(
        new SuiteReport.Attempt(
            violation.kind().name(),
            violation.operation(),
            violation.target(),
            violation.rule(),
            violation.remedy()));
    shared |= isFatal && isShared;
  }

  boolean isFatal() {
    return !fatal.isEmpty();
  }

  /** Notes that a thread or process of an earlier class could be the cause. */
  void followsOtherClasses() {
    inSharedFork = true;
  }

  /**
   * Publishes what was tolerated, tells the report, and returns the node's final result.
   *
   * @param policy the rules under which a fork ran the node, if one did
   */
  TestExecutionResult conclude(
      TestDescriptor node,
      TestExecutionResult result,
      @Nullable Policy policy,
      EngineExecutionListener listener,
      SuiteListener.@Nullable Run record) {
    for (String line : tolerated) {
      listener.reportingEntryPublished(node, ReportEntry.from("fence.violation", line));
    }
    if (record != null) {
      record.note(node.getUniqueId(), new SuiteListener.Confinement(policy, List.copyOf(attempts)));
    }
    return applyTo(result, node);
  }

  /** The test's own failure is most likely an effect of the refusal, so it becomes the cause. */
  private TestExecutionResult applyTo(TestExecutionResult result, TestDescriptor node) {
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
    if (inSharedFork) {
      text.append("\nThis JVM is shared, so a thread or shutdown hook of an earlier class may be")
          .append(" the cause. Set " + Configuration.FORKS + "=per-class to see.");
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
