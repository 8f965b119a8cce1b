package dev.fence.linux.kernel;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** Waits for descriptors and timers on one thread. Only {@link #post} may be called from others. */
public final class EventLoop implements AutoCloseable {
  public static final int POLLIN = 1;
  private static final int POLLFD_SIZE = 8;

  private record Timer(long due, Runnable task) {}

  private final Map<Integer, IntConsumer> watched = new LinkedHashMap<>();
  private final Queue<Timer> timers = new PriorityQueue<>((a, b) -> Long.signum(a.due - b.due));
  private final Queue<Runnable> posted = new ConcurrentLinkedQueue<>();
  private final int wakeUp =
      Errno.check(Sys.call(Syscall.EVENTFD2, 0, Fs.O_CLOEXEC | Fs.O_NONBLOCK));
  private int[] order = {};
  private boolean closed;

  public EventLoop() {
    watch(wakeUp, events -> runPosted());
  }

  /** Calls the handler, with the poll events, whenever a descriptor is readable or has hung up. */
  public void watch(int fd, IntConsumer handler) {
    watched.put(fd, handler);
    order = watched.keySet().stream().mapToInt(Integer::intValue).toArray();
  }

  /** Stops watching a descriptor. */
  public void unwatch(int fd) {
    watched.remove(fd);
    order = watched.keySet().stream().mapToInt(Integer::intValue).toArray();
  }

  /** Runs a task later, unless the loop is closed first. */
  public void after(long millis, Runnable task) {
    timers.add(new Timer(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis), task));
  }

  /** Runs a task on the loop's thread, unless the loop is closed first. */
  public synchronized void post(Runnable task) {
    if (!closed) {
      posted.add(task);
      try (Arena arena = Arena.open()) {
        Sys.call(Syscall.WRITE, wakeUp, arena.longs(1), 8, 0);
      }
    }
  }

  private void runPosted() {
    try (Arena arena = Arena.open()) {
      Sys.call(Syscall.READ, wakeUp, arena.buffer(8), 8, 0);
    }
    for (Runnable task = posted.poll(); task != null; task = posted.poll()) {
      task.run();
    }
  }

  /** Waits once, and handles whatever is due. */
  public void turn() {
    int[] fds = order;
    int[] events =
        poll(fds, timers.isEmpty() ? -1 : Math.max(0, timers.element().due - System.nanoTime()));
    for (int i = 0; i < fds.length; i++) {
      IntConsumer handler = events[i] == 0 ? null : watched.get(fds[i]);
      if (handler != null) {
        handler.accept(events[i]);
      }
    }
    while (!timers.isEmpty() && timers.element().due - System.nanoTime() <= 0) {
      timers.remove().task.run();
    }
  }

  /** Waits until one of the descriptors is readable, forever if the time is negative. */
  public static int[] poll(int[] fds, long nanos) {
    try (Arena arena = Arena.open()) {
      long[] entries = new long[fds.length];
      for (int i = 0; i < fds.length; i++) {
        entries[i] = Arena.pair(fds[i], POLLIN);
      }
      long array = arena.longs(entries);
      long timeout = nanos < 0 ? 0 : arena.longs(nanos / 1_000_000_000, nanos % 1_000_000_000);
      Errno.check(Sys.call(Syscall.PPOLL, array, fds.length, timeout, 0));
      int[] events = new int[fds.length];
      for (int i = 0; i < fds.length; i++) {
        events[i] = arena.getInt(array + (long) i * POLLFD_SIZE + 4) >>> 16;
      }
      return events;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    Sys.close(wakeUp);
  }
}
