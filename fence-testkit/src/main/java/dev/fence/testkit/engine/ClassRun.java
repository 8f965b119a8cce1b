package dev.fence.testkit.engine;

import static java.util.Objects.requireNonNull;

import dev.fence.SandboxException;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.run.Fork;
import dev.fence.testkit.run.ForkSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.ExecutionRequest;

/** Runs the sandboxed tests of one top-level class: a fork for each confinement, in turn. */
final class ClassRun {
  private final MirroredDescriptor testClass;
  private final Selection selection;
  private final ExecutionRequest request;
  private final Configuration configuration;

  ClassRun(MirroredDescriptor testClass, Selection selection, ExecutionRequest request) {
    this.testClass = testClass;
    this.selection = selection;
    this.request = request;
    configuration = new Configuration(request.getConfigurationParameters()::get);
  }

  void run() {
    // A key is a confinement, or else the reason why there is none.
    Map<Object, List<MirroredDescriptor>> groups = new LinkedHashMap<>();
    Map<SandboxRequest, Object> resolved = new HashMap<>();
    for (MirroredDescriptor leaf : testClass.leaves().toList()) {
      Object key = resolved.computeIfAbsent(leaf.demand, this::resolve);
      groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(leaf);
    }
    Progress progress =
        new Progress(testClass, List.copyOf(groups.values()), request.getEngineExecutionListener());
    groups.forEach(
        (key, leaves) -> {
          if (key instanceof ForkSettings confinement) {
            fork(confinement, leaves, progress);
          } else {
            progress.abandon((Throwable) key);
          }
          progress.nextFork();
        });
    progress.end();
  }

  private Object resolve(SandboxRequest demand) {
    try {
      return demand.resolve(configuration);
    } catch (RuntimeException e) {
      return e;
    }
  }

  private void fork(ForkSettings confinement, List<MirroredDescriptor> leaves, Progress progress) {
    Fork.Request wanted =
        new Fork.Request(
            parameters(confinement),
            selection.selectorsFor(leaves),
            leaves.stream().map(leaf -> leaf.original.toString()).toList());
    Events events = new Events(progress, request, confinement.failOnViolation());
    try {
      new Fork(confinement, wanted, events).run(requireNonNull(testClass.demand.testClass()));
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
        "\nTo skip sandboxed tests on such hosts, set "
            + Configuration.SKIP_IF_UNSUPPORTED
            + "=true.";
    return new SandboxException(e.reason(), e.getMessage() + hint, e.getCause());
  }

  private Map<String, String> parameters(ForkSettings confinement) {
    ConfigurationParameters own = request.getConfigurationParameters();
    Map<String, String> parameters = new HashMap<>();
    own.keySet().forEach(key -> own.get(key).ifPresent(value -> parameters.put(key, value)));
    if (confinement.failOnViolation()) {
      // The kernel tells when something was refused, not for which test. @Execution still
      // overrides.
      parameters.put(Schedule.PARALLEL + "mode.default", "same_thread");
      parameters.put(Schedule.PARALLEL + "mode.classes.default", "same_thread");
    }
    return parameters;
  }
}
