package dev.fence.testkit.engine;

import dev.fence.Violation;
import dev.fence.testkit.run.Fork;
import dev.fence.testkit.run.ForkKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestExecutionResult;

/**
 * The forks of one run. Where they are shared, one waits for as long as a class of its kind is
 * still to come. Thread-safe.
 */
final class Forks {
  /** Each is a whole JVM, so the one that has waited longest makes room. */
  private static final int MOST_WAITING = 4;

  private record Waiting(ForkKind kind, Fork fork) {}

  private final boolean shared;
  private final Map<ForkKind, Integer> expected = new HashMap<>();
  private final List<Waiting> waiting = new ArrayList<>();

  /** What shared forks did outside every class, in a shutdown hook or a thread that was left. */
  final TestViolations stray = new TestViolations();

  private @Nullable Throwable failure;

  Forks(boolean shared) {
    this.shared = shared;
  }

  /** Announces a class that will ask for a fork. */
  synchronized void expect(ForkKind kind) {
    expected.merge(kind, 1, Integer::sum);
  }

  /**
   * Runs one class's request.
   *
   * @throws dev.fence.SandboxException if no fork can start
   * @throws dev.fence.testkit.run.ForkException if the fork did not end in order
   */
  void run(ForkKind kind, Fork.Request request, Events events) throws IOException {
    Fork fork = take(kind);
    try {
      if (fork.served() > 0) {
        events.followsOtherClasses();
      }
      fork.serve(request, events);
    } catch (RuntimeException | Error e) {
      try (fork) {
        throw e;
      }
    }
    boolean reusable = shared && fork.isReusable();
    if (reusable && (fork.served() > 1 || isExpected(kind))) {
      keep(new Waiting(kind, fork));
    } else {
      try (fork) {
        fork.finish(events::refused);
      }
    }
  }

  private Fork take(ForkKind kind) throws IOException {
    synchronized (this) {
      expected.merge(kind, -1, Integer::sum);
    }
    for (Waiting found; (found = poll(kind)) != null; ) {
      List<Violation> between = found.fork.violationsSinceLastClass();
      if (between.isEmpty() && found.fork.isReusable()) {
        return found.fork;
      }
      // Whatever did that could do it again, and the next class would take the blame.
      between.forEach(violation -> blame(kind, violation));
      retire(found);
    }
    return Fork.start(kind);
  }

  private synchronized @Nullable Waiting poll(ForkKind kind) {
    Waiting found = waiting.stream().filter(each -> each.kind.equals(kind)).findAny().orElse(null);
    waiting.remove(found);
    return found;
  }

  private synchronized boolean isExpected(ForkKind kind) {
    return expected.getOrDefault(kind, 0) > 0;
  }

  private void keep(Waiting idle) {
    Waiting surplus = idle;
    synchronized (this) {
      if (isExpected(idle.kind)) {
        waiting.add(idle);
        surplus = waiting.size() > MOST_WAITING ? waiting.remove(0) : null;
      }
    }
    if (surplus != null) {
      retire(surplus);
    }
  }

  private void retire(Waiting idle) {
    try (Fork fork = idle.fork) {
      fork.finish(violation -> blame(idle.kind, violation));
    } catch (IOException | RuntimeException e) {
      synchronized (this) {
        if (failure == null) {
          failure = e;
        } else {
          failure.addSuppressed(e);
        }
      }
    }
  }

  private synchronized void blame(ForkKind kind, Violation violation) {
    stray.add(violation, kind.settings().failOnViolation(), false);
    stray.followsOtherClasses();
  }

  /** Ends the forks that still wait. */
  void close() {
    List<Waiting> remaining;
    synchronized (this) {
      expected.clear();
      remaining = List.copyOf(waiting);
      waiting.clear();
    }
    remaining.forEach(this::retire);
  }

  /** Returns how the shared forks ended, apart from their violations. */
  synchronized TestExecutionResult result() {
    return failure == null ? TestExecutionResult.successful() : TestExecutionResult.failed(failure);
  }
}
