package dev.fence.linux.limits;

import dev.fence.linux.kernel.Proc;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Holds processes to a share of CPU time by stopping them whenever they are ahead of it. */
final class CpuThrottle {
  /** How much unused time may be saved up, in seconds of the share. */
  private static final double BURST_SECONDS = 0.2;

  private final double cores;
  private final Set<Integer> stopped = new HashSet<>();
  private long lastNanos = System.nanoTime();
  private long lastTicks;
  private double credit;

  CpuThrottle(double cores) {
    this.cores = cores;
  }

  /**
   * Settles the account.
   *
   * @param reapedTicks the time of the processes that the launcher has reaped
   */
  void update(Map<Integer, Proc.Stat> processes, long reapedTicks) {
    long now = System.nanoTime();
    long ticks = reapedTicks + processes.values().stream().mapToLong(Proc.Stat::ticks).sum();
    credit = Math.min(credit + (now - lastNanos) / 1e9 * cores, BURST_SECONDS * cores);
    credit -= (double) Math.max(0, ticks - lastTicks) / Proc.TICKS_PER_SECOND;
    lastNanos = now;
    lastTicks = ticks;
    stopped.retainAll(processes.keySet());
    if (credit >= 0) {
      stopped.forEach(pid -> Proc.signal(pid, Proc.SIGCONT));
      stopped.clear();
      return;
    }
    // A sleeping shell would take its stopped child for a suspended job, so it goes first.
    processes.forEach(
        (pid, stat) -> {
          if (stat.state() != 'T') {
            Proc.signal(pid, Proc.SIGSTOP);
            stopped.add(pid);
          }
        });
  }
}
