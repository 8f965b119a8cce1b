package dev.fence.limits;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/** Holds processes to a share of CPU time by stopping them whenever they are ahead of it. */
public final class CpuThrottle {
  /** How much unused time may be saved up, in seconds of the share. */
  private static final double BURST_SECONDS = 0.2;

  /** Stops a process, or lets it go on. */
  public interface Signaller {
    void send(int pid, boolean stop);
  }

  private final double cores;
  private final LongSupplier nanoClock;
  private final Signaller signaller;
  private final Set<Integer> stopped = new HashSet<>();
  private long lastNanos;
  private long lastTicks;
  private double credit;

  public CpuThrottle(double cores, LongSupplier nanoClock, Signaller signaller) {
    this.cores = cores;
    this.nanoClock = nanoClock;
    this.signaller = signaller;
    lastNanos = nanoClock.getAsLong();
  }

  /**
   * Settles the account.
   *
   * @param reapedTicks the time of the processes that the launcher has reaped
   */
  void update(Map<Integer, ? extends ProcessUsage> processes, long reapedTicks) {
    long now = nanoClock.getAsLong();
    long ticks = reapedTicks + processes.values().stream().mapToLong(ProcessUsage::ticks).sum();
    credit = Math.min(credit + (now - lastNanos) / 1e9 * cores, BURST_SECONDS * cores);
    credit -= (double) Math.max(0, ticks - lastTicks) / ProcessUsage.TICKS_PER_SECOND;
    lastNanos = now;
    lastTicks = ticks;
    stopped.retainAll(processes.keySet());
    if (credit >= 0) {
      stopped.forEach(pid -> signaller.send(pid, false));
      stopped.clear();
      return;
    }
    // A sleeping shell would take its stopped child for a suspended job, so it goes first.
    processes.forEach(
        (pid, stat) -> {
          if (!stat.stopped()) {
            signaller.send(pid, true);
            stopped.add(pid);
          }
        });
  }
}
