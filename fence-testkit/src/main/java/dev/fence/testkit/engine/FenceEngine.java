package dev.fence.testkit.engine;

import static java.util.Objects.requireNonNull;

import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.report.SuiteListener;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.EngineDiscoveryRequest;
import org.junit.platform.engine.EngineExecutionListener;
import org.junit.platform.engine.ExecutionRequest;
import org.junit.platform.engine.SelectorResolutionResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.UniqueIdSelector;
import org.junit.platform.engine.support.descriptor.EngineDescriptor;

/**
 * The engine that owns sandboxed tests. An extension could not do this job, since Jupiter
 * initialises a class before it asks any. Discovery forks nothing: Surefire discovers each class
 * once only to see whether it has tests.
 */
public final class FenceEngine implements TestEngine {
  static final String ID = "fence";

  private static final class Root extends EngineDescriptor {
    final Selection selection;

    Root(UniqueId id, Selection selection) {
      super(id, "Fence");
      this.selection = selection;
    }
  }

  /** Called by the service loader. */
  public FenceEngine() {}

  @Override
  public String getId() {
    return ID;
  }

  @Override
  public Optional<String> getGroupId() {
    return Optional.of("dev.fence");
  }

  @Override
  public Optional<String> getArtifactId() {
    return Optional.of("fence-testkit");
  }

  @Override
  public TestDescriptor discover(EngineDiscoveryRequest request, UniqueId id) {
    Configuration configuration = new Configuration(request.getConfigurationParameters()::get);
    configuration.validate(request.getConfigurationParameters().keySet());
    Root root = new Root(id, new Selection(request, id));
    Set<UniqueId> whole = new HashSet<>();
    mirrorChildren(root.selection.tree, root, SandboxRequest.NONE, configuration, whole, id);
    UniqueId jupiter = Selection.jupiterBeside(id);
    ClaimedTests.record(
        jupiter,
        whole.stream().map(taken -> Selection.moved(taken, Selection.JUPITER, jupiter)).toList(),
        configuration);
    reportUnresolved(request, root);
    return root;
  }

  /** Copies the sandboxed part of a tree, and notes the nodes that have no other part. */
  private static void mirrorChildren(
      TestDescriptor original,
      TestDescriptor copy,
      SandboxRequest above,
      Configuration configuration,
      Set<UniqueId> whole,
      UniqueId engineId) {
    for (TestDescriptor child : original.getChildren()) {
      SandboxRequest demand = above.below(child.getSource().orElse(null), configuration);
      UniqueId id = Selection.moved(child.getUniqueId(), Selection.JUPITER, engineId);
      MirroredDescriptor mirror =
          new MirroredDescriptor(
              id, child.getUniqueId(), MirroredDescriptor.Looks.of(child), demand);
      mirrorChildren(child, mirror, demand, configuration, whole, engineId);
      if (demand.isSandboxed()) {
        whole.add(child.getUniqueId());
      }
      if (demand.isSandboxed() || !mirror.getChildren().isEmpty()) {
        copy.addChild(mirror);
      }
    }
  }

  private static void reportUnresolved(EngineDiscoveryRequest request, Root root) {
    for (UniqueIdSelector selector : request.getSelectorsByType(UniqueIdSelector.class)) {
      UniqueId id = selector.getUniqueId();
      if (id.hasPrefix(root.getUniqueId())
          && root.getDescendants().stream()
              .noneMatch(
                  node ->
                      node.getUniqueId().equals(id)
                          || (node.mayRegisterTests() && id.hasPrefix(node.getUniqueId())))) {
        request
            .getDiscoveryListener()
            .selectorProcessed(root.getUniqueId(), selector, SelectorResolutionResult.unresolved());
      }
    }
  }

  @Override
  public void execute(ExecutionRequest request) {
    Root root = (Root) request.getRootTestDescriptor();
    EngineExecutionListener listener = request.getEngineExecutionListener();
    listener.executionStarted(root);
    List<MirroredDescriptor> classes =
        root.getChildren().stream().map(MirroredDescriptor.class::cast).toList();
    listener.executionFinished(
        root, classes.isEmpty() ? TestExecutionResult.successful() : run(classes, root, request));
  }

  private static TestExecutionResult run(
      List<MirroredDescriptor> classes, Root root, ExecutionRequest request) {
    Configuration configuration = new Configuration(request.getConfigurationParameters()::get);
    SuiteListener.Run record = SuiteListener.currentRun().orElse(null);
    if (configuration.audits()) {
      SuiteListener.say(
          "Fence: AUDIT, NOTHING IS CONFINED. "
              + Configuration.AUDIT
              + " lets the tests write, read, reach and run what their policy refuses.");
    }
    ForkKinds kinds = new ForkKinds(configuration);
    Schedule schedule = new Schedule(request, root.selection.tree);
    Forks forks = new Forks(configuration.sharesForks(), !schedule.isParallel());
    Map<MirroredDescriptor, ClassRun> runs = new HashMap<>();
    classes.forEach(
        each -> runs.put(each, new ClassRun(each, root.selection, request, kinds, forks)));
    try {
      schedule.run(classes, each -> requireNonNull(runs.get(each)).run(record));
    } finally {
      forks.close();
    }
    return forks.stray.conclude(
        root, forks.result(), null, request.getEngineExecutionListener(), record);
  }
}
