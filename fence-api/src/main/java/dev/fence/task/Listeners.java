package dev.fence.task;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Calls listeners one at a time, in order, on a thread that no command waits for. */
public final class Listeners {
  private static final Log LOG = Log.of(Listeners.class);

  /** Calls beyond this many waiting ones are dropped, so that a stuck listener costs no heap. */
  public static final int MAX_WAITING = 100_000;

  private static final long CATCH_UP_MILLIS = 500;

  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private long posted;
  private long finished;

  /** Queues a call of each listener. */
  public synchronized <T> void post(List<Consumer<? super T>> listeners, T event) {
    for (Consumer<? super T> listener : listeners) {
      if (waiting.size() < MAX_WAITING) {
        waiting.add(() -> listener.accept(event));
        if (posted++ == finished) {
          Background.run(this::drain);
        }
      }
    }
  }

  private void drain() {
    boolean more = true;
    while (more) {
      try {
        next().run();
      } catch (Throwable failure) { // Kotlin throws checked exceptions that nothing declares.
        LOG.warn("A listener failed", failure);
      }
      var unused = Thread.interrupted(); // The next listener is not to be interrupted by this one.
      more = finishOne();
    }
  }

  private synchronized Runnable next() {
    return waiting.remove();
  }

  private synchronized boolean finishOne() {
    notifyAll();
    return ++finished < posted;
  }

  /** Waits briefly for the calls posted so far, so that a prompt listener has seen everything. */
  public synchronized void catchUp() throws InterruptedException {
    long target = posted;
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(CATCH_UP_MILLIS);
    while (finished < target && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }
}
