package dev.fence.macos;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Short waits that an interrupt must not cut off. It stays set for the caller to find. */
final class Waiting {
  private interface Wait {
    void run() throws InterruptedException;
  }

  private Waiting() {}

  /** Waits for a process that is ending. */
  static void forExit(Process process) {
    through(process::waitFor);
  }

  /** Returns whether it completed in time. The JDK's own timeouts start a thread for good. */
  static boolean atMost(Duration time, CompletableFuture<?> future) {
    CountDownLatch done = new CountDownLatch(1);
    var unused = future.whenComplete((value, failure) -> done.countDown());
    long end = System.nanoTime() + time.toNanos();
    through(() -> done.await(end - System.nanoTime(), TimeUnit.NANOSECONDS));
    return future.isDone();
  }

  private static void through(Wait wait) {
    try {
      wait.run();
    } catch (InterruptedException e) {
      through(wait);
      Thread.currentThread().interrupt();
    }
  }
}
