package dev.fence.testkit.engine;

import static java.util.Objects.requireNonNull;

import dev.fence.Policy;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.run.ForkKind;
import dev.fence.testkit.run.ForkSettings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Works out which kind of fork a test needs, and reads what many classes share only once. */
final class ForkKinds {
  private final Configuration configuration;
  private final Map<ClassLoader, List<Path>> classPaths = new HashMap<>();
  private final Map<List<Object>, Policy> suitePolicies = new HashMap<>();

  ForkKinds(Configuration configuration) {
    this.configuration = configuration;
  }

  ForkKind of(SandboxRequest demand) {
    Class<?> testClass = requireNonNull(demand.testClass());
    ForkSettings settings =
        demand.resolve(demand.bySuite() ? suitePolicy(testClass) : Policy.defaults());
    return new ForkKind(
        configuration.allowsFailing() ? settings : settings.tolerant(),
        configuration.waived(),
        configuration.audits(),
        classPaths.computeIfAbsent(
            testClass.getClassLoader(), loader -> ForkKind.classPathOf(testClass)),
        testClass.desiredAssertionStatus());
  }

  /** A resource is looked for beside the class first. */
  private Policy suitePolicy(Class<?> testClass) {
    return suitePolicies.computeIfAbsent(
        List.of(testClass.getClassLoader(), testClass.getPackageName()),
        key ->
            ForkSettings.named(configuration.get(Configuration.POLICY).orElseThrow(), testClass));
  }
}
