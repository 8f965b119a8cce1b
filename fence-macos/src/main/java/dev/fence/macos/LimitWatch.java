package dev.fence.macos;

import dev.fence.Limit;
import dev.fence.limits.CpuThrottle;
import dev.fence.limits.KernelLimits;
import dev.fence.limits.LimitJudge;
import dev.fence.macos.kernel.ProcessTable;
import dev.fence.rules.Limits;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Holds a command, or all the commands of a session, to their limits by measuring. */
final class LimitWatch implements AutoCloseable {
  static final long POLL_MILLIS = 20;

  private static final Running.Exit NO_EXIT = new Running.Exit(0, null, Duration.ZERO, 0);

  private final TreeMeter meter;
  private final LimitJudge judge;
  private final Consumer<Refusal> refusals;
  private final Set<Launcher> launchers = ConcurrentHashMap.newKeySet();
  private boolean closed;

  private LimitWatch(Limits limits, ProcessTable table, Consumer<Refusal> refusals) {
    this.refusals = refusals;
    meter = new TreeMeter(table);
    CpuThrottle throttle =
        new CpuThrottle(
            limits.cpus(),
            System::nanoTime,
            (pid, stop) ->
                table.signal(pid, stop ? ProcessTable.Signal.STOP : ProcessTable.Signal.CONT));
    judge = new LimitJudge(limits, KernelLimits.NONE, meter, throttle, this::killAll);
  }

  /**
   * Starts to watch.
   *
   * @param refusals told if the commands are killed because they cannot be measured
   */
  static LimitWatch start(Limits limits, ProcessTable table, Consumer<Refusal> refusals) {
    LimitWatch watch = new LimitWatch(limits, table, refusals);
    Background.run(watch::poll);
    return watch;
  }

  synchronized void add(Launcher launcher) {
    int pid = (int) launcher.pid();
    launchers.add(launcher);
    meter.add(pid);
    notifyAll();
    if (closed) {
      launcher.order("kill");
    }
    var unused = launcher.exitBeforeJobs().thenAccept(exit -> ended(pid, exit));
    var unusedToo = launcher.exit().thenAccept(exit -> jobsEnded(launcher, exit));
  }

  private synchronized void ended(int pid, Running.Exit exit) {
    meter.ended(pid, exit.cpuTime());
  }

  private synchronized void jobsEnded(Launcher launcher, Running.Exit exit) {
    ended((int) launcher.pid(), exit);
    meter.jobsEnded((int) launcher.pid());
    launchers.remove(launcher);
  }

  private synchronized void poll() {
    try {
      while (!closed) {
        judge.check();
        wait(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      refusals.accept(LimitJudge.unmeasurable(e));
    } finally {
      close(); // A command must not outlive the watch on its limits.
    }
  }

  private void killAll() {
    launchers.forEach(launcher -> launcher.order("kill"));
    Cleanup.quietly(meter::killFound);
  }

  /** Returns the limit that has been reached, if one has. */
  @Nullable Limit reached() {
    return explain(NO_EXIT).limit();
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /** Adds to the launcher's account of an end what the limits had to do with it. */
  synchronized Running.Exit explain(Running.Exit exit) {
    return judge.explain(exit);
  }

  /** Kills what is left. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      notifyAll();
      killAll();
    }
  }
}
