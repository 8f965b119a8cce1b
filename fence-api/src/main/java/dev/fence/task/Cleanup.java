package dev.fence.task;

import java.util.ArrayDeque;
import java.util.Deque;

/** What has to be released after a command, in reverse order. One failure stops no other step. */
public final class Cleanup implements AutoCloseable {
  private static final Log LOG = Log.of(Cleanup.class);

  private final Deque<AutoCloseable> steps = new ArrayDeque<>();

  /** Adds a step, and returns it. */
  public <T extends AutoCloseable> T add(T step) {
    steps.push(step);
    return step;
  }

  @Override
  public void close() {
    while (!steps.isEmpty()) {
      quietly(steps.pop());
    }
  }

  /** Releases one thing, and logs a failure instead of throwing it. */
  public static void quietly(AutoCloseable step) {
    try {
      step.close();
    } catch (Exception | LinkageError failure) {
      LOG.debug("Something was not released cleanly", failure);
    }
  }
}
