package dev.fence.testkit.engine;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.ExecutionRequest;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.hierarchical.Node;

/**
 * Runs classes side by side where Jupiter's settings would. One that takes a resource lock runs
 * alone, since a lock inside a fork cannot keep other forks out.
 */
final class Schedule {
  static final String PARALLEL = "junit.jupiter.execution.parallel.";

  private final ExecutionRequest request;
  private final ConfigurationParameters parameters;
  private final TestDescriptor originals;

  Schedule(ExecutionRequest request, TestDescriptor originals) {
    this.request = request;
    this.originals = originals;
    parameters = request.getConfigurationParameters();
  }

  boolean isParallel() {
    return parameters.getBoolean(PARALLEL + "enabled").orElse(false);
  }

  void run(List<MirroredDescriptor> classes, Consumer<MirroredDescriptor> runner) {
    Consumer<MirroredDescriptor> unlessCancelled =
        testClass -> {
          if (isCancelled()) {
            request.getEngineExecutionListener().executionSkipped(testClass, "Execution cancelled");
          } else {
            runner.accept(testClass);
          }
        };
    boolean parallel = isParallel();
    List<MirroredDescriptor> together = new ArrayList<>();
    for (MirroredDescriptor testClass : classes) {
      if (parallel && isConcurrent(testClass)) {
        together.add(testClass);
      } else {
        unlessCancelled.accept(testClass);
      }
    }
    if (!together.isEmpty()) {
      runTogether(together, unlessCancelled);
    }
  }

  private void runTogether(List<MirroredDescriptor> classes, Consumer<MirroredDescriptor> runner) {
    ExecutorService pool =
        Executors.newFixedThreadPool(
            parallelism(),
            task -> {
              Thread thread = new Thread(task, "fence-fork");
              thread.setDaemon(true);
              return thread;
            });
    try {
      CompletableFuture.allOf(
              classes.stream()
                  .map(
                      testClass -> CompletableFuture.runAsync(() -> runner.accept(testClass), pool))
                  .toArray(CompletableFuture<?>[]::new))
          .get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new JUnitException("Interrupted, so the sandboxed JVMs are being killed", e);
    } catch (ExecutionException e) {
      throw new JUnitException("A sandboxed class could not be run", e);
    } finally {
      pool.shutdownNow();
    }
  }

  private int parallelism() {
    if (parameters.get(PARALLEL + "config.strategy").orElse("").strip().equalsIgnoreCase("fixed")) {
      return Math.max(1, (int) number("config.fixed.parallelism"));
    }
    int cores = Runtime.getRuntime().availableProcessors();
    return Math.max(1, (int) (cores * number("config.dynamic.factor")));
  }

  private double number(String key) {
    return parameters.get(PARALLEL + key).map(Double::parseDouble).orElse(1.0);
  }

  private boolean isConcurrent(MirroredDescriptor testClass) {
    TestDescriptor original = originals.findByUniqueId(testClass.original).orElseThrow();
    return ((Node<?>) original).getExecutionMode() == Node.ExecutionMode.CONCURRENT
        && Stream.concat(Stream.of(original), original.getDescendants().stream())
            .flatMap(node -> node.getSource().stream())
            .noneMatch(Schedule::locks);
  }

  /** Asking Jupiter's node instead would run the class's lock providers in this JVM. */
  private static boolean locks(TestSource source) {
    AnnotatedElement element =
        source instanceof MethodSource method
            ? method.getJavaMethod()
            : ((ClassSource) source).getJavaClass();
    return !AnnotationSupport.findRepeatableAnnotations(element, ResourceLock.class).isEmpty();
  }

  /** JUnit 6 can cancel a run, as {@code --fail-fast} does. JUnit 5 has no such method. */
  private boolean isCancelled() {
    try {
      Method getter = ExecutionRequest.class.getMethod("getCancellationToken");
      Method asked = getter.getReturnType().getMethod("isCancellationRequested");
      return (Boolean) asked.invoke(getter.invoke(request));
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }
}
