package dev.fence.macos;

import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Log;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Samples the memory of one command's processes, for its result. */
final class PeakMemory {
  private static final Log LOG = Log.of(PeakMemory.class);
  private static final long POLL_MILLIS = 100;

  private final AtomicLong peak = new AtomicLong();
  private final CountDownLatch ended = new CountDownLatch(1);

  /** Starts to sample. The table is asked for in the background, since that may load JNA. */
  static PeakMemory of(Launcher launcher, ProcessTableSource table) {
    PeakMemory memory = new PeakMemory();
    var unused = launcher.exit().thenRun(memory.ended::countDown);
    Background.run(() -> memory.sample(launcher, table));
    return memory;
  }

  private void sample(Launcher launcher, ProcessTableSource table) {
    try {
      TreeMeter meter = new TreeMeter(table.get());
      meter.add((int) launcher.pid());
      do {
        if (launcher.exitBeforeJobs().isDone()) {
          meter.ended((int) launcher.pid(), Duration.ZERO);
        }
        long used = meter.memory(meter.processes(Integer.MAX_VALUE).keySet(), 0);
        peak.accumulateAndGet(used, Math::max);
      } while (!ended.await(POLL_MILLIS, TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IllegalStateException e) {
      LOG.debug("The command's memory cannot be measured", e);
    }
  }

  Running.Exit addTo(Running.Exit exit) {
    return new Running.Exit(
        exit.code(), exit.limit(), exit.cpuTime(), Math.max(exit.peakMemory(), peak.get()));
  }
}
