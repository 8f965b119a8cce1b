package dev.fence.testkit.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;

/** A node of Jupiter's tree, copied so that filters and reports treat it as the original. */
final class MirroredDescriptor extends AbstractTestDescriptor {
  /** What filters and reports can see of a node. */
  record Looks(
      String displayName,
      String legacyName,
      Type type,
      Set<TestTag> tags,
      @Nullable TestSource source,
      boolean mayRegisterTests) {

    static Looks of(TestDescriptor original) {
      return new Looks(
          original.getDisplayName(),
          original.getLegacyReportingName(),
          original.getType(),
          original.getTags(),
          original.getSource().orElse(null),
          original.mayRegisterTests());
    }
  }

  /** The id that the fork knows it by. */
  final UniqueId original;

  final SandboxRequest demand;
  private final Looks looks;

  /** The children of a class template, which are out of sight until an invocation shows copies. */
  private final List<MirroredDescriptor> prototypes = new ArrayList<>();

  MirroredDescriptor(UniqueId id, UniqueId original, Looks looks, SandboxRequest demand) {
    super(id, looks.displayName(), looks.source());
    this.original = original;
    this.looks = looks;
    this.demand = demand;
  }

  static boolean isClassTemplate(UniqueId id) {
    return id.getLastSegment().getType().endsWith("class-template");
  }

  List<MirroredDescriptor> visibleChildren() {
    return getChildren().stream().map(MirroredDescriptor.class::cast).toList();
  }

  /** Returns the methods at or below this node that the launcher's filters have left. */
  Stream<MirroredDescriptor> leaves() {
    return getChildren().isEmpty() && prototypes.isEmpty()
        ? Stream.of(this)
        : Stream.concat(visibleChildren().stream(), prototypes.stream())
            .flatMap(MirroredDescriptor::leaves);
  }

  @Override
  public void prune() {
    if (isClassTemplate(original)) {
      visibleChildren().forEach(child -> child.accept(TestDescriptor::prune));
      prototypes.addAll(visibleChildren());
      prototypes.forEach(this::removeChild);
    }
    super.prune();
  }

  @Override
  public boolean mayRegisterTests() {
    return looks.mayRegisterTests() || !prototypes.isEmpty();
  }

  @Override
  public Type getType() {
    return looks.type();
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
