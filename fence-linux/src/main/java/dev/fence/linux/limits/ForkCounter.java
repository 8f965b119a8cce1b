package dev.fence.linux.limits;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;

/**
 * Tells cheaply when a command may have passed its limit on processes, from the machine's newest
 * process id.
 *
 * <p>Forks are not trapped. A signal would interrupt a trapped fork with EINTR, which the kernel's
 * own never returns, and which shells therefore take for a failure.
 */
final class ForkCounter {
  /** Room for whatever else this user starts while the command runs. */
  private static final long SPARE_TASKS = 1024;

  private long newestAtCount;

  /** Notes that the processes are about to be counted. */
  void reset() {
    newestAtCount = loadField(5);
  }

  /** Returns whether more tasks than this may have started since the last count. */
  boolean mayExceed(int room) {
    long started = loadField(5) - newestAtCount;
    return started < 0 || started > room;
  }

  /**
   * Returns a value for RLIMIT_NPROC that keeps a fork bomb small until it is killed, or 0 if the
   * present one is as low. That limit counts all of a user's tasks, so it cannot be exact.
   */
  static long backstop(int limit) {
    long wanted = 2 * loadField(4) + limit + SPARE_TASKS;
    String present = Proc.field(Fs.read("/proc/self/limits"), "Max processes", "0");
    return loadField(4) > 0 && (present.equals("unlimited") || wanted < Long.parseLong(present))
        ? wanted
        : 0;
  }

  /**
   * Reads a line such as {@code 0.20 0.18 0.12 1/80 11206}: 80 tasks, of which the last is 11206.
   */
  private static long loadField(int index) {
    String[] fields = Fs.read("/proc/loadavg").strip().split("[ /]", -1);
    return index < fields.length ? Long.parseLong(fields[index]) : 0;
  }
}
