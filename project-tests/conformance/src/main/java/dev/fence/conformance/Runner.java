package dev.fence.conformance;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the suite, prints a line per test, and ends with {@code N passed, N failed}. An argument is
 * a regular expression that is looked for in each {@code Class.method}.
 */
final class Runner implements TestExecutionListener {
  private static final Pattern FOREIGN_FRAME =
      Pattern.compile("(?m)^\\s+at (org\\.junit\\.|java\\.base/).*\\R");

  private final Map<TestIdentifier, Long> started = new ConcurrentHashMap<>();
  private int passed;
  private int failed;
  private int skipped;

  private Runner() {}

  public static void main(String[] args) {
    Pattern wanted = Pattern.compile(String.join("|", args));
    PostDiscoveryFilter filter =
        test -> FilterResult.includedIf(wanted.matcher(name(test.getSource().orElse(null))).find());
    System.out.println("backend " + TestHost.BACKEND + ", user " + System.getProperty("user.name"));
    Runner runner = new Runner();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectPackage(Runner.class.getPackageName()))
                .filters(filter)
                .configurationParameter(
                    "junit.jupiter.execution.timeout.default",
                    4 * Conformance.PATIENCE.toSeconds() + "s")
                .build(),
            runner);
    System.exit(runner.summarise() ? 0 : 1);
  }

  private synchronized boolean summarise() {
    String rest = skipped == 0 ? "" : ", " + skipped + " skipped";
    System.out.println(passed + " passed, " + failed + " failed" + rest);
    return passed > 0 && failed == 0;
  }

  private static String name(@Nullable TestSource source) {
    return source instanceof MethodSource method
        ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
        : "";
  }

  private static String name(TestIdentifier test) {
    String method = name(test.getSource().orElse(null));
    String display = test.getDisplayName();
    return method.isEmpty() ? display : method + (display.startsWith("[") ? " " + display : "");
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    started.put(test, System.nanoTime());
  }

  @Override
  public synchronized void executionSkipped(TestIdentifier test, String reason) {
    skipped++;
    System.out.println("skip " + name(test) + ": " + reason);
  }

  @Override
  public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
    long millis = (System.nanoTime() - started.getOrDefault(test, 0L)) / 1_000_000;
    if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
      executionSkipped(test, result.getThrowable().map(Throwable::getMessage).orElse(""));
    } else if (result.getStatus() == TestExecutionResult.Status.FAILED) {
      failed++;
      StringWriter trace = new StringWriter();
      result.getThrowable().ifPresent(failure -> failure.printStackTrace(new PrintWriter(trace)));
      System.out.printf("FAIL %6d ms %s%n", millis, name(test));
      System.out.println(FOREIGN_FRAME.matcher(trace.toString()).replaceAll("").indent(4));
    } else if (test.isTest()) {
      passed++;
      System.out.printf("ok   %6d ms %s%n", millis, name(test));
    }
  }
}
