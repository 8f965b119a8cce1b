package dev.fence.testkit.engine;

import dev.fence.testkit.Sandboxed;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.config.Unconfined;
import dev.fence.testkit.fork.ForkMain;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Keeps every engine but ours from running sandboxed tests. */
public final class OriginalsFilter implements PostDiscoveryFilter {
  private static final Configuration UNKNOWN = new Configuration(key -> Optional.empty());

  /** Called by the service loader. */
  public OriginalsFilter() {}

  @Override
  public FilterResult apply(TestDescriptor node) {
    Optional<ClaimedTests.Discovery> discovery = ClaimedTests.current();
    discovery.ifPresent(current -> current.filtered = true);
    Configuration configuration = discovery.map(current -> current.configuration).orElse(UNKNOWN);
    UniqueId id = node.getUniqueId();
    String engine = engineOf(id);
    if (!engine.equals(ForkMain.JUPITER)) {
      if (!engine.equals(FenceEngine.ID) && (node.isTest() || node.mayRegisterTests())) {
        refuseIfSandboxed(node, engine, configuration);
      }
    } else if (discovery.filter(current -> current.taken.contains(id)).isPresent()) {
      return FilterResult.excluded("moved to the fence engine");
    } else if (id.getLastSegment().getType().equals("engine")
        && discovery.filter(current -> current.engines.contains(id)).isEmpty()) {
      replaceSandboxed(
          node, SandboxRequest.NONE, seenBy(node, configuration), discovery.isPresent());
    }
    return FilterResult.included("not sandboxed");
  }

  /**
   * With nowhere to run, sandboxed tests must fail. Left to Jupiter they would be initialised
   * before the guard stopped them, and those of a suite's policy have no guard.
   */
  private static void replaceSandboxed(
      TestDescriptor parent,
      SandboxRequest above,
      Configuration configuration,
      boolean engineIsOff) {
    for (TestDescriptor child : List.copyOf(parent.getChildren())) {
      SandboxRequest demand = above.below(child.getSource().orElse(null), configuration);
      if (demand.isSandboxed()) {
        parent.removeChild(child);
        parent.addChild(
            new StandIn(child, engineIsOff ? Unconfined::engineIsOff : Unconfined::filterIsOff));
      } else if (!MirroredDescriptor.isClassTemplate(child.getUniqueId())) {
        // A class template takes only Jupiter's own nodes as children, so there the guard serves.
        replaceSandboxed(child, demand, configuration, engineIsOff);
      }
    }
  }

  /**
   * A {@code @Suite} gives its engines parameters that no public API shows to a filter. Jupiter's
   * root knows them, where reflection can reach it.
   */
  private static Configuration seenBy(TestDescriptor jupiter, Configuration launchers) {
    return new Configuration(
        key -> {
          try {
            Method getter = jupiter.getClass().getMethod("getConfiguration");
            Method raw =
                getter.getReturnType().getMethod("getRawConfigurationParameter", String.class);
            return ((Optional<?>) raw.invoke(getter.invoke(jupiter), key)).map(String.class::cast);
          } catch (ReflectiveOperationException e) {
            return launchers.get(key);
          }
        });
  }

  private static void refuseIfSandboxed(
      TestDescriptor test, String engine, Configuration configuration) {
    boolean covered = configuration.covers("engine:" + engine);
    boolean annotated = false;
    for (TestDescriptor node = test; node != null; node = node.getParent().orElse(null)) {
      TestSource source = node.getSource().orElse(null);
      try {
        if (source instanceof ClassSource type) {
          covered &= configuration.covers(type.getClassName());
          annotated |= AnnotationSupport.isAnnotated(type.getJavaClass(), Sandboxed.class);
        } else if (source instanceof MethodSource method) {
          covered &= configuration.covers(method.getClassName());
          annotated |= AnnotationSupport.isAnnotated(method.getJavaMethod(), Sandboxed.class);
        }
      } catch (JUnitException e) {
        // Other engines name methods that no class declares, such as Spock's features.
      }
    }
    if (covered || annotated) {
      throw Unconfined.foreignEngine(engine, test.getLegacyReportingName());
    }
  }

  /** Returns the innermost engine, since a suite holds others. */
  private static String engineOf(UniqueId id) {
    String engine = "";
    for (UniqueId.Segment segment : id.getSegments()) {
      engine = segment.getType().equals("engine") ? segment.getValue() : engine;
    }
    return engine;
  }
}
