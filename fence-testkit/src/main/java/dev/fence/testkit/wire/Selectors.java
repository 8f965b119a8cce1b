package dev.fence.testkit.wire;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.IterationSelector;
import org.junit.platform.engine.discovery.MethodSelector;

/** Selectors as text. JUnit has a form of its own only from 5.11, so the usual ones do without. */
public final class Selectors {
  private static final String ITERATIONS = "#";

  private Selectors() {}

  /** Returns the text for some invocations. That of a unique id is the id itself. */
  public static String describe(IterationSelector selector) {
    if (!(selector.getParentSelector() instanceof MethodSelector method)) {
      return selector.toIdentifier().orElseThrow().toString();
    }
    return String.join(
        ITERATIONS,
        "",
        selector.getIterationIndices().stream().map(String::valueOf).collect(joining(",")),
        method.getClassName(),
        method.getParameterTypeNames(),
        method.getMethodName());
  }

  /** Returns the selector that a text stands for. */
  public static DiscoverySelector parse(String text) {
    if (text.startsWith("[")) {
      return DiscoverySelectors.selectUniqueId(text);
    } else if (!text.startsWith(ITERATIONS)) {
      return DiscoverySelectors.parse(text).orElseThrow();
    }
    String[] parts = text.split(ITERATIONS, 5);
    return DiscoverySelectors.selectIteration(
        DiscoverySelectors.selectMethod(parts[2], parts[4], parts[3]),
        Stream.of(parts[1].split(",", -1)).mapToInt(Integer::parseInt).toArray());
  }
}
