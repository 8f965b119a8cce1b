package dev.fence.testkit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.fence.testkit.fork.ForkMain;
import dev.fence.testkit.wire.Selectors;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.EngineDiscoveryListener;
import org.junit.platform.engine.EngineDiscoveryRequest;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.IterationSelector;
import org.junit.platform.engine.discovery.UniqueIdSelector;

/** What a request selects among Jupiter's tests, and how to ask a fork for some of that. */
final class Selection {
  /** The root of the ids in a fork. */
  static final UniqueId JUPITER = UniqueId.forEngine(ForkMain.JUPITER);

  final TestDescriptor tree;

  /** Selectors of single invocations, which Jupiter's tree does not show. */
  private final List<DiscoverySelector> narrow = new ArrayList<>();

  /** The nodes that only such selectors brought in. */
  private final Set<UniqueId> partial = new HashSet<>();

  Selection(EngineDiscoveryRequest request, UniqueId engineId) {
    List<DiscoverySelector> selectors = new ArrayList<>();
    for (DiscoverySelector selector : request.getSelectorsByType(DiscoverySelector.class)) {
      translate(selector, engineId).ifPresent(selectors::add);
    }
    tree = discover(request, selectors);
    Set<UniqueId> found = idsBelow(tree);
    for (DiscoverySelector selector : selectors) {
      if (selector instanceof IterationSelector
          || (selector instanceof UniqueIdSelector id && !found.contains(id.getUniqueId()))) {
        narrow.add(selector);
      }
    }
    if (!narrow.isEmpty()) {
      selectors.removeAll(narrow);
      partial.addAll(found);
      partial.removeAll(idsBelow(discover(request, selectors)));
    }
  }

  /** Returns the selectors, as text, that make a fork find these leaves. It may find others too. */
  List<String> selectorsFor(List<MirroredDescriptor> leaves) {
    Set<String> selectors = new LinkedHashSet<>();
    for (MirroredDescriptor leaf : leaves) {
      if (!partial.contains(leaf.original)) {
        selectors.add(leaf.original.toString());
        continue;
      }
      for (DiscoverySelector selector : narrow) {
        if (!(selector instanceof UniqueIdSelector id)) {
          selectors.add(Selectors.describe((IterationSelector) selector));
        } else if (id.getUniqueId().hasPrefix(leaf.original)) {
          selectors.add(id.getUniqueId().toString());
        }
      }
    }
    return List.copyOf(selectors);
  }

  /** Returns the id of the Jupiter engine beside this one, which inside a suite is not a root. */
  static UniqueId jupiterBeside(UniqueId engineId) {
    return engineId.getSegments().size() == 1
        ? JUPITER
        : engineId.removeLastSegment().appendEngine(ForkMain.JUPITER);
  }

  /** Returns an id with one prefix replaced by another. */
  static UniqueId moved(UniqueId id, UniqueId from, UniqueId to) {
    List<UniqueId.Segment> segments = id.getSegments();
    UniqueId moved = to;
    for (UniqueId.Segment segment : segments.subList(from.getSegments().size(), segments.size())) {
      moved = moved.append(segment);
    }
    return moved;
  }

  /** A rerun names our ids, and an IDE may name Jupiter's. Both select the test. */
  private static Optional<DiscoverySelector> translate(
      DiscoverySelector selector, UniqueId engineId) {
    if (selector instanceof IterationSelector iterations) {
      int[] indices = iterations.getIterationIndices().stream().mapToInt(i -> i).toArray();
      return translate(iterations.getParentSelector(), engineId)
          .map(parent -> DiscoverySelectors.selectIteration(parent, indices));
    }
    if (selector instanceof UniqueIdSelector byId) {
      UniqueId id = byId.getUniqueId();
      UniqueId root = id.hasPrefix(engineId) ? engineId : jupiterBeside(engineId);
      return id.hasPrefix(root)
          ? Optional.of(DiscoverySelectors.selectUniqueId(moved(id, root, JUPITER)))
          : Optional.empty();
    }
    return Optional.of(selector);
  }

  /**
   * Lets Jupiter discover. The real Jupiter reports the issues, so this one has no listener. A
   * proxy serves every release, though the request's methods differ among them.
   */
  private static TestDescriptor discover(
      EngineDiscoveryRequest request, List<DiscoverySelector> selectors) {
    Object changed =
        Proxy.newProxyInstance(
            EngineDiscoveryRequest.class.getClassLoader(),
            new Class<?>[] {EngineDiscoveryRequest.class},
            (proxy, method, arguments) -> {
              try {
                return switch (method.getName()) {
                  case "getDiscoveryListener" -> EngineDiscoveryListener.NOOP;
                  case "getSelectorsByType" ->
                      selectors.stream().filter(((Class<?>) arguments[0])::isInstance).toList();
                  default -> method.invoke(request, arguments);
                };
              } catch (InvocationTargetException e) {
                throw requireNonNullElse(e.getCause(), e);
              }
            });
    return ForkMain.jupiter().discover((EngineDiscoveryRequest) changed, JUPITER);
  }

  private static Set<UniqueId> idsBelow(TestDescriptor root) {
    Set<UniqueId> ids = new HashSet<>();
    root.accept(node -> ids.add(node.getUniqueId()));
    return ids;
  }
}
