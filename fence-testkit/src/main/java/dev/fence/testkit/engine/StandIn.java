package dev.fence.testkit.engine;

import java.util.Set;
import java.util.function.Supplier;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;
import org.junit.platform.engine.support.hierarchical.Node;

/** Takes the place of a test in Jupiter's tree, and fails without touching the test's class. */
final class StandIn extends AbstractTestDescriptor implements Node<EngineExecutionContext> {
  private final MirroredDescriptor.Looks looks;
  private final boolean leaf;
  private final Supplier<RuntimeException> failure;

  StandIn(TestDescriptor original, Supplier<RuntimeException> failure) {
    super(original.getUniqueId(), original.getDisplayName(), original.getSource().orElse(null));
    this.failure = failure;
    looks = MirroredDescriptor.Looks.of(original);
    leaf = original.getChildren().isEmpty() && (original.isTest() || original.mayRegisterTests());
    original.getChildren().forEach(child -> addChild(new StandIn(child, failure)));
  }

  @Override
  public EngineExecutionContext execute(EngineExecutionContext context, DynamicTestExecutor tests) {
    if (leaf) {
      throw failure.get();
    }
    return context;
  }

  @Override
  public ExecutionMode getExecutionMode() {
    return ExecutionMode.SAME_THREAD;
  }

  @Override
  public Type getType() {
    return leaf ? Type.TEST : Type.CONTAINER;
  }

  @Override
  public Set<TestTag> getTags() {
    return looks.tags();
  }

  @Override
  public String getLegacyReportingName() {
    return looks.legacyName();
  }
}
