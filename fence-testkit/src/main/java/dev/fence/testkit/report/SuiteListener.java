package dev.fence.testkit.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Policy;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.config.OldestJunit;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Follows the tests of every engine, and ends a run with a count of those that were confined. The
 * service loader makes it apart from the engine, and all that they share is the launching thread.
 */
public final class SuiteListener implements TestExecutionListener {
  private static final ThreadLocal<@Nullable Run> CURRENT = new ThreadLocal<>();

  /**
   * What the engine knows of a node.
   *
   * @param policy null if no fork started it
   */
  public record Confinement(@Nullable Policy policy, List<SuiteReport.Attempt> violations) {}

  /** One execution of a test plan. */
  public static final class Run {
    private final @Nullable Run outer;
    private final TestPlan plan;
    private final Configuration configuration;
    private final Map<UniqueId, Confinement> known = new ConcurrentHashMap<>();
    private final Map<Policy, String> descriptions = new ConcurrentHashMap<>();
    private final List<SuiteReport.Entry> entries = new ArrayList<>();

    private Run(@Nullable Run outer, TestPlan plan) {
      this.outer = outer;
      this.plan = plan;
      configuration = new Configuration(plan.getConfigurationParameters()::get);
    }

    private String describe(Policy policy) {
      return descriptions.computeIfAbsent(policy, Policy::toString);
    }

    /** Notes how a node ran. It has to come before the launcher hears of its end. */
    public void note(UniqueId id, Confinement confinement) {
      known.put(id, confinement);
    }
  }

  private volatile @Nullable Run run;

  /** Called by the service loader. */
  public SuiteListener() {}

  /** Returns the run that this thread is executing, unless the launcher loads no listeners. */
  public static Optional<Run> currentRun() {
    return Optional.ofNullable(CURRENT.get());
  }

  @Override
  public void testPlanExecutionStarted(TestPlan plan) {
    // A launcher that is too old to load discovery listeners gets this far.
    OldestJunit.require();
    run = new Run(CURRENT.get(), plan);
    CURRENT.set(run);
  }

  @Override
  public void executionSkipped(TestIdentifier node, String reason) {
    Run current = run;
    if (current != null) {
      add(current, node, "skipped");
      current.plan.getDescendants(node).forEach(below -> add(current, below, "skipped"));
    }
  }

  @Override
  public void executionFinished(TestIdentifier node, TestExecutionResult result) {
    Run current = run;
    if (current != null) {
      add(
          current,
          node,
          switch (result.getStatus()) {
            case SUCCESSFUL -> "passed";
            case ABORTED -> "aborted";
            case FAILED -> "failed";
          });
    }
  }

  private static void add(Run run, TestIdentifier node, String status) {
    Confinement known = run.known.remove(node.getUniqueIdObject());
    List<SuiteReport.Attempt> violations = known == null ? List.of() : known.violations;
    if (!node.isTest() && violations.isEmpty()) {
      return;
    }
    String policy = known == null || known.policy == null ? null : run.describe(known.policy);
    boolean ran = !status.equals("skipped") && (known == null || policy != null || !node.isTest());
    boolean forked = ran && known != null;
    boolean audited = forked && run.configuration.audits();
    String id = node.getUniqueId();
    SuiteReport.Entry entry =
        new SuiteReport.Entry(
            id.replace("[engine:fence]/", "").replace("[engine:junit-jupiter]/", ""),
            className(run.plan, node),
            node.getDisplayName(),
            !node.isTest(),
            status,
            ran,
            forked && !audited,
            audited,
            policy,
            forked
                ? run.configuration.waived().stream().map(Enum::name).sorted().toList()
                : List.of(),
            ran && !forked ? whyUnconfined(run.configuration) : null,
            violations,
            System.currentTimeMillis());
    synchronized (run) {
      run.entries.add(entry);
    }
  }

  private static String whyUnconfined(Configuration configuration) {
    return configuration.hasSuitePolicy()
        ? "it is listed in " + Configuration.UNCONFINED
        : "it has no @Sandboxed, and " + Configuration.POLICY + " is not set";
  }

  private static String className(TestPlan plan, TestIdentifier node) {
    TestSource source = node.getSource().orElse(null);
    if (source instanceof MethodSource method) {
      return method.getClassName();
    } else if (source instanceof ClassSource type) {
      return type.getClassName();
    }
    return plan.getParent(node)
        .map(parent -> className(plan, parent))
        .orElse(node.getDisplayName());
  }

  @Override
  public void testPlanExecutionFinished(TestPlan plan) {
    Run ended = CURRENT.get();
    if (ended == null) {
      return;
    }
    if (ended.outer == null) {
      CURRENT.remove();
    } else {
      CURRENT.set(ended.outer);
    }
    run = null;
    if (!ended.entries.isEmpty() || ended.configuration.reportFolder().isPresent()) {
      String written =
          ended.configuration.reportFolder().map(folder -> write(folder, ended)).orElse("");
      say(line(SuiteReport.of(ended.entries).summary(), ended.configuration) + written);
    }
  }

  private static String write(Path folder, Run ended) {
    try {
      return " Report: " + ReportFiles.add(folder, ended.entries);
    } catch (IOException e) {
      return " THE REPORT COULD NOT BE WRITTEN to " + folder + ": " + e;
    }
  }

  static String line(SuiteReport.Summary summary, Configuration configuration) {
    long ran = summary.confined() + summary.audited() + summary.unconfined();
    StringBuilder line = new StringBuilder("Fence: " + summary.confined() + " of " + ran);
    line.append(ran == 1 ? " test" : " tests").append(" ran confined");
    if (summary.audited() > 0) {
      line.append("; AUDIT, NOTHING WAS CONFINED: ").append(summary.audited()).append(" audited");
    }
    if (summary.withViolations() > 0) {
      line.append(", ").append(summary.withViolations()).append(" with violations");
    }
    if (summary.unconfined() > 0 && !configuration.hasSuitePolicy()) {
      line.append(" (" + Configuration.POLICY + " is not set in the test JVM)");
    }
    if (!configuration.waived().isEmpty()) {
      line.append("; waived: ").append(configuration.waived());
    }
    return line.append('.').toString();
  }

  /**
   * Prints a line where the build shows it. Gradle hides a test JVM's {@code System.err}, and
   * Surefire 3 may send it to a file. Surefire 2, whose classes have other names, hides the real
   * one.
   */
  public static void say(String line) {
    boolean captured =
        System.getProperty("org.gradle.test.worker") != null
            || System.err.getClass().getName().startsWith("org.apache.maven.surefire.api.");
    (captured ? new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8) : System.err)
        .println(line);
  }
}
