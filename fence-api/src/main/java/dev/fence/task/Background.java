package dev.fence.task;

import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs blocking work on daemon threads, which end soon after they fall idle. */
public final class Background {
  private static final Log LOG = Log.of(Background.class);

  private static final ThreadPoolExecutor POOL =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          200,
          TimeUnit.MILLISECONDS,
          new SynchronousQueue<>(),
          Background::newThread);

  private Background() {}

  /** Starts a task at once, on a thread that has no other. */
  public static void run(Runnable task) {
    POOL.execute(task);
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(null, task, "fence-worker", 0, false);
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler(
        (t, failure) -> LOG.warn("A background task failed", failure));
    return thread;
  }
}
