package dev.fence.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.reporting.FileEntry;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs fixtures as a build tool would, records the events, and checks that they nest properly. */
final class Launched implements TestExecutionListener {
  static final String POLICY = "dev.fence.testkit.policy";

  /** Every event below the engines, in words that leave the engine out. */
  final List<String> events = new ArrayList<>();

  final Map<TestIdentifier, TestExecutionResult> results = new LinkedHashMap<>();
  final Map<String, String> skipped = new TreeMap<>();
  private final Set<String> seen = new HashSet<>();
  private final Set<String> running = new HashSet<>();
  private final List<String> disorder = new ArrayList<>();

  static LauncherDiscoveryRequestBuilder request(Class<?>... fixtures) {
    return LauncherDiscoveryRequestBuilder.request()
        .selectors(Stream.of(fixtures).map(DiscoverySelectors::selectClass).toList());
  }

  static Launched run(Class<?>... fixtures) {
    return run(request(fixtures));
  }

  static Launched run(LauncherDiscoveryRequestBuilder request) {
    return run(request, LauncherConfig.builder());
  }

  static Launched run(LauncherDiscoveryRequestBuilder request, LauncherConfig.Builder config) {
    Launched launched = new Launched();
    LauncherFactory.create(config.build()).execute(request.build(), launched);
    assertThat(launched.disorder).as("events out of order").isEmpty();
    assertThat(launched.running).as("never finished").isEmpty();
    return launched;
  }

  /** Returns the failures, by the name that reports use, with no package or parameters. */
  Map<String, Throwable> failures() {
    Map<String, Throwable> failures = new TreeMap<>();
    results.forEach(
        (test, result) -> {
          if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            failures.put(name(test), result.getThrowable().orElseThrow());
          }
        });
    return failures;
  }

  List<String> passed() {
    return results.entrySet().stream()
        .filter(e -> e.getKey().isTest() && e.getValue().getThrowable().isEmpty())
        .map(e -> name(e.getKey()))
        .toList();
  }

  private static String name(TestIdentifier test) {
    return test.getLegacyReportingName().replaceAll("\\(.*\\)|^.*\\$", "");
  }

  @Override
  public synchronized void dynamicTestRegistered(TestIdentifier test) {
    note(test, "registered");
  }

  @Override
  public synchronized void executionStarted(TestIdentifier test) {
    begin(test);
    running.add(test.getUniqueId());
    note(
        test,
        "started %s %s %s %s %s"
            .formatted(
                test.getType(),
                test.getDisplayName(),
                test.getLegacyReportingName(),
                test.getTags(),
                test.getSource()));
  }

  @Override
  public synchronized void executionSkipped(TestIdentifier test, String reason) {
    begin(test);
    skipped.put(name(test), reason);
    note(test, "skipped " + reason);
  }

  @Override
  public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (!running.remove(test.getUniqueId())
        || running.stream().anyMatch(id -> id.startsWith(test.getUniqueId() + "/"))) {
      disorder.add("finished " + test.getUniqueId());
    }
    results.put(test, result);
    String failure =
        result.getThrowable().map(e -> e.getClass().getName() + " " + e.getMessage()).orElse("");
    note(test, result.getStatus() + " " + failure);
  }

  @Override
  public synchronized void reportingEntryPublished(TestIdentifier test, ReportEntry entry) {
    note(test, "published " + entry.getKeyValuePairs());
  }

  @Override
  public synchronized void fileEntryPublished(TestIdentifier test, FileEntry file) {
    try {
      String content = Files.readString(file.getPath(), UTF_8);
      note(test, "attached " + file.getPath().getFileName() + file.getMediaType() + content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void begin(TestIdentifier test) {
    if (!seen.add(test.getUniqueId()) || !test.getParentId().map(running::contains).orElse(true)) {
      disorder.add("began " + test.getUniqueId());
    }
  }

  private void note(TestIdentifier test, String what) {
    if (test.getParentId().isPresent()) {
      events.add(test.getUniqueId().replaceFirst("^[^/]*", "") + " " + what);
    }
  }
}
