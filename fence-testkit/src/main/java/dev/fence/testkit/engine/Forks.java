package dev.fence.testkit.engine;

import dev.fence.Violation;
import dev.fence.testkit.run.Fork;
import dev.fence.testkit.run.ForkKind;
import dev.fence.testkit.wire.ClassTests;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
  private final boolean inOrder;
  private final Map<ForkKind, Set<ClassTests>> expected = new HashMap<>();
  private final List<Waiting> waiting = new ArrayList<>();

  /** What shared forks did outside every class, in a shutdown hook or a thread that was left. */
  final TestViolations stray = new TestViolations();

  private @Nullable Throwable failure;

  /** Takes whether forks are shared, and whether classes run in the order of their announcement. */
  Forks(boolean shared, boolean inOrder) {
    this.inOrder = inOrder;
    this.shared = shared;
  }

  /** Announces a class that will ask for a fork. */
  synchronized void expect(ForkKind kind, ClassTests tests) {
    expected.computeIfAbsent(kind, unused -> new LinkedHashSet<>()).add(tests);
  }

  /**
   * Runs one class's tests.
   *
   * @throws dev.fence.SandboxException if no fork can start
   * @throws dev.fence.testkit.run.ForkException if the fork did not end in order
   */
  void run(ForkKind kind, Map<String, String> parameters, ClassTests tests, Events events)
      throws IOException {
    List<ClassTests> planned = plan(kind, tests);
    Fork fork = take(kind);
    try {
      if (fork.served() > 0) {
        events.followsOtherClasses();
      }
      fork.serve(parameters, planned, events);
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

  /** Returns this class, and the later ones that its fork may put into the same plan. */
  private synchronized List<ClassTests> plan(ForkKind kind, ClassTests tests) {
    Set<ClassTests> later = expected.getOrDefault(kind, new HashSet<>());
    later.remove(tests);
    List<ClassTests> planned = new ArrayList<>(List.of(tests));
    // A fork inside a plan cannot make room, so one place is left for the others to take turns in.
    if (shared
        && inOrder
        && waiting.stream().filter(each -> each.fork.isInPlan()).count() < MOST_WAITING - 1) {
      planned.addAll(later);
    }
    return planned;
  }

  private Fork take(ForkKind kind) throws IOException {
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
    return !expected.getOrDefault(kind, Set.of()).isEmpty();
  }

  private void keep(Waiting idle) {
    Waiting surplus = idle;
    synchronized (this) {
      if (isExpected(idle.kind)) {
        waiting.add(idle);
        surplus = waiting.size() > MOST_WAITING ? nextToMakeRoom() : null;
        waiting.remove(surplus);
      }
    }
    if (surplus != null) {
      retire(surplus);
    }
  }

  private Waiting nextToMakeRoom() {
    return waiting.stream()
        .filter(each -> !each.fork.isInPlan())
        .findFirst()
        .orElse(waiting.get(0));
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
