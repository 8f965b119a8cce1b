package dev.fence.testkit.fork;

import static java.util.stream.Collectors.toSet;

import dev.fence.testkit.wire.ClassTests;
import dev.fence.testkit.wire.Selectors;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** Finds the tests that the outer JVM asks for. */
final class ClassDiscovery {
  private ClassDiscovery() {}

  /**
   * Returns one plan for several classes, if it runs exactly those, in order and one at a time.
   * Otherwise each is to run alone, so that what is wrong with one fails no other.
   */
  static Optional<TestPlan> together(
      Launcher launcher, Map<String, String> parameters, List<ClassTests> classes) {
    TestPlan plan;
    try {
      plan = launcher.discover(request(parameters, classes));
    } catch (RuntimeException | LinkageError reportedWithItsClass) {
      return Optional.empty();
    }
    List<String> found =
        plan.getRoots().stream()
            .flatMap(engine -> plan.getChildren(engine).stream())
            .map(TestIdentifier::getUniqueId)
            .toList();
    boolean parallel =
        plan.getConfigurationParameters()
            .getBoolean("junit.jupiter.execution.parallel.enabled")
            .orElse(false);
    return !parallel && found.equals(classes.stream().map(ClassTests::id).toList())
        ? Optional.of(plan)
        : Optional.empty();
  }

  static LauncherDiscoveryRequest request(
      Map<String, String> parameters, List<ClassTests> classes) {
    Set<String> kept = classes.stream().flatMap(each -> each.kept().stream()).collect(toSet());
    PostDiscoveryFilter filter =
        node -> {
          if (node.isRoot()) {
            sort(node, classes);
          }
          return FilterResult.includedIf(kept.contains(node.getUniqueId().toString()));
        };
    return LauncherDiscoveryRequestBuilder.request()
        .filters(filter)
        .configurationParameters(parameters)
        .configurationParameter("junit.platform.output.capture.stdout", "false")
        .configurationParameter("junit.platform.output.capture.stderr", "false")
        .configurationParameter("junit.platform.stacktrace.pruning.enabled", "false")
        .configurationParameter(
            "junit.platform.reporting.output.dir",
            Path.of(System.getProperty("java.io.tmpdir"), "junit-{uniqueNumber}").toString())
        .selectors(
            classes.stream()
                .flatMap(each -> each.selectors().stream())
                .map(Selectors::parse)
                .toList())
        .build();
  }

  /** A random class orderer would not repeat the order that it gave in the outer JVM. */
  private static void sort(TestDescriptor engine, List<ClassTests> classes) {
    Map<String, TestDescriptor> found = new HashMap<>();
    engine.getChildren().forEach(child -> found.put(child.getUniqueId().toString(), child));
    for (ClassTests each : classes) {
      TestDescriptor child = found.get(each.id());
      if (child != null) {
        engine.removeChild(child);
        engine.addChild(child);
      }
    }
  }
}
