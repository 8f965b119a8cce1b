package dev.fence.limits;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;

/**
 * Adds up the CPU time of a process tree from samples.
 *
 * <p>A parent inherits the time of the children that it reaps. One that ignores SIGCHLD inherits
 * nothing, so the last reading of every process is kept too, and the larger sum counts.
 */
final class CpuClock {
  private final IntPredicate exists;
  private Map<Integer, Long> lastOwn = Map.of();
  private long sampled;
  private volatile long ticks;

  CpuClock(IntPredicate exists) {
    this.exists = exists;
  }

  /**
   * Takes a sample. A parent must have been read before its children, or one that is reaped in
   * between counts twice.
   *
   * @param reapedTicks the time of the processes that the launcher has reaped
   */
  void update(Map<Integer, ? extends ProcessUsage> processes, long reapedTicks) {
    long inherited = reapedTicks;
    Map<Integer, Long> own = new HashMap<>();
    for (Map.Entry<Integer, ? extends ProcessUsage> process : processes.entrySet()) {
      ProcessUsage stat = process.getValue();
      inherited += stat.ticks();
      long before = lastOwn.getOrDefault(process.getKey(), 0L);
      sampled += Math.max(0, stat.ownTicks() - before);
      own.put(process.getKey(), stat.ownTicks());
    }
    // A listing can miss a process whose parent is ending, which must not then count anew.
    lastOwn.forEach(
        (pid, time) -> {
          if (!own.containsKey(pid) && exists.test(pid)) {
            own.put(pid, time);
          }
        });
    lastOwn = own;
    ticks = Math.max(ticks, Math.max(inherited, sampled));
  }

  Duration spent() {
    return Duration.ofMillis(ticks * 1000 / ProcessUsage.TICKS_PER_SECOND);
  }
}
