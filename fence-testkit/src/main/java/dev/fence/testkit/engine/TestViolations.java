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
                remedy(violation));
    return line.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  private static String remedy(Violation violation) {
    String target = violation.target();
    if (violation.explicit()) {
      boolean read = violation.kind() == Violation.Kind.READ;
      return violation.remedy()
          + (read ? ", or open a longer path with @Sandboxed(allowRead)" : "");
    }
    return switch (violation.kind()) {
      case WRITE -> grant("allowWrite", quoted(target));
      case READ -> grant("allowRead", quoted(target));
      case HOST -> grant("allowDomain", quoted(target));
      case PORT -> grant("allowLocalPort", target.substring(target.lastIndexOf(':') + 1));
      case SOCKET ->
          "list it under network.allowUnixSockets in a file for @Sandboxed(policy = ...)";
      default -> violation.remedy();
    };
  }

  private static String grant(String attribute, String value) {
    return "to allow it, add @Sandboxed(" + attribute + " = " + value + ")";
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
