package dev.fence.testkit.engine;

import dev.fence.SandboxException;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.report.SuiteListener;
import dev.fence.testkit.run.ForkKind;
import dev.fence.testkit.run.ForkSettings;
import dev.fence.testkit.wire.ClassTests;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.ExecutionRequest;

/** Runs the sandboxed tests of one top-level class: a fork for each confinement, in turn. */
final class ClassRun {
  private final MirroredDescriptor testClass;
  private final Selection selection;
  private final ExecutionRequest request;
  private final Configuration configuration;
  private final Forks forks;

  /** A key is a kind of fork, or else the reason why there is none. */
  private final Map<Object, List<MirroredDescriptor>> groups = new LinkedHashMap<>();

  /** Reads the class's policies, and announces the forks that it will ask for. */
  ClassRun(
      MirroredDescriptor testClass,
      Selection selection,
      ExecutionRequest request,
      ForkKinds kinds,
      Forks forks) {
    this.testClass = testClass;
    this.selection = selection;
    this.request = request;
    this.forks = forks;
    configuration = new Configuration(request.getConfigurationParameters()::get);
    Map<SandboxRequest, Object> resolved = new HashMap<>();
    for (MirroredDescriptor leaf : testClass.leaves().toList()) {
      Object key = resolved.computeIfAbsent(leaf.demand, demand -> resolve(kinds, demand));
      groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(leaf);
    }
    groups.forEach(
        (key, leaves) -> {
          if (key instanceof ForkKind kind) {
            forks.expect(kind, testsOf(leaves));
          }
        });
  }

  private ClassTests testsOf(List<MirroredDescriptor> leaves) {
    return new ClassTests(
        testClass.original.toString(),
        selection.selectorsFor(leaves),
        leaves.stream().map(leaf -> leaf.original.toString()).toList());
  }

  private static Object resolve(ForkKinds kinds, SandboxRequest demand) {
    try {
      return kinds.of(demand);
    } catch (RuntimeException e) {
      return e;
    }
  }

  void run(SuiteListener.@Nullable Run record) {
    Progress progress =
        new Progress(
            testClass, List.copyOf(groups.values()), request.getEngineExecutionListener(), record);
    groups.forEach(
        (key, leaves) -> {
          if (key instanceof ForkKind kind) {
            fork(kind, leaves, progress);
          } else {
            progress.abandon((Throwable) key);
          }
          progress.nextFork();
        });
    progress.end();
  }

  private void fork(ForkKind kind, List<MirroredDescriptor> leaves, Progress progress) {
    progress.runsUnder(kind.settings().policy());
    try {
      forks.run(
          kind,
          parameters(kind.settings()),
          testsOf(leaves),
          new Events(progress, request, kind.settings().failOnViolation()));
      progress.failUnreported();
    } catch (SandboxException e) {
      if (e.reason() != SandboxException.Reason.UNSUPPORTED) {
        progress.abandon(e);
      } else if (configuration.skipsIfUnsupported()) {
        progress.skipAll(String.valueOf(e.getMessage()));
      } else {
        progress.abandon(withHint(e));
      }
    } catch (IOException | RuntimeException e) {
      progress.abandon(e);
    }
  }

  private static SandboxException withHint(SandboxException e) {
    String hint =
        "\nTo run sandboxed tests without a protection, name it in "
            + Configuration.WAIVE
            + ". To skip them on such hosts, set "
            + Configuration.SKIP_IF_UNSUPPORTED
            + "=true.";
    return new SandboxException(e.reason(), e.getMessage() + hint, e.getCause());
  }

  private Map<String, String> parameters(ForkSettings confinement) {
    ConfigurationParameters own = request.getConfigurationParameters();
    Map<String, String> parameters = new HashMap<>();
    own.keySet().forEach(key -> own.get(key).ifPresent(value -> parameters.put(key, value)));
    if (confinement.failOnViolation()
        || configuration.audits()
        || configuration.reportFolder().isPresent()) {
      // The kernel tells when something was refused, not for which test. @Execution still
      // overrides.
      parameters.put(Schedule.PARALLEL + "mode.default", "same_thread");
      parameters.put(Schedule.PARALLEL + "mode.classes.default", "same_thread");
    }
    return parameters;
  }
}
