package dev.fence.linux.limits;

import dev.fence.Limit;
import dev.fence.linux.kernel.Proc;
import dev.fence.rules.Limits;
import dev.fence.spi.Running;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Decides from measurements whether a command is over a limit, and remembers the first. */
final class LimitJudge {
  /** A new process is hidden until it has been confined, which must not end the command. */
  private static final int MOST_BLIND_CHECKS = 10;

  private final Limits limits;
  private final Set<Controller> measured = EnumSet.noneOf(Controller.class);
  private final KernelLimits kernel;
  private final ProcessMeter meter;
  private final CpuThrottle throttle;
  private final CpuClock clock = new CpuClock();
  private final Runnable kill;
  private final AtomicReference<@Nullable Limit> reached = new AtomicReference<>();
  private final AtomicLong peakMemory = new AtomicLong();
  private int tasks = 1;
  private int blindChecks;

  /**
   * Prepares to judge one command.
   *
   * @param limits those that are to be held, without the waived ones
   */
  LimitJudge(
      Limits limits, KernelLimits kernel, ProcessMeter meter, CpuThrottle throttle, Runnable kill) {
    this.limits = limits;
    this.kernel = kernel;
    this.meter = meter;
    this.throttle = throttle;
    this.kill = kill;
    measured.addAll(Controller.setIn(limits));
    measured.removeIf(kernel::holds);
  }

  /** Returns whether a limit is held by looking at the processes, for want of a cgroup. */
  boolean measures(Controller controller) {
    return measured.contains(controller);
  }

  /** Returns how many more processes and threads there was room for at the last count. */
  int roomForTasks() {
    return limits.processes() - tasks;
  }

  /**
   * Measures once, and ends or slows the command if it is over a limit.
   *
   * @throws IllegalStateException if a process cannot be measured
   */
  void check() {
    Limit byKernel = kernel.reached();
    if (byKernel != null) {
      end(byKernel);
    }
    if (!measured.isEmpty() || limits.disk() > 0) {
      measure();
    }
    if (!limits.cpuTime().isZero() && cpuTime().compareTo(limits.cpuTime()) > 0) {
      end(Limit.CPU_TIME);
    }
  }

  private void measure() {
    Proc.Stat launcher =
        measures(Controller.CPU) || measures(Controller.CPUACCT) ? meter.launcher() : null;
    Map<Integer, Proc.Stat> processes = countTasks();
    blindChecks = processes.containsValue(ProcessMeter.HIDDEN) ? blindChecks + 1 : 0;
    if (blindChecks > MOST_BLIND_CHECKS) {
      throw new IllegalStateException(
          "/proc hides one of its processes, which therefore cannot be held to the limits");
    }
    if (measures(Controller.MEMORY) || limits.disk() > 0) {
      meter.measureFiles(processes.keySet());
    }
    if (measures(Controller.MEMORY)) {
      long used = meter.memory(processes.keySet(), peakMemory.get());
      if (peakMemory.accumulateAndGet(used, Math::max) > limits.memory()) {
        end(Limit.MEMORY);
      }
    }
    checkDisk();
    if (launcher != null) {
      clock.update(processes, launcher.ticks() - launcher.ownTicks());
      if (measures(Controller.CPU)) {
        throttle.update(processes, launcher.ticks());
      }
    }
  }

  /** Lists the processes, and ends the command if they are too many. */
  Map<Integer, Proc.Stat> countTasks() {
    boolean limited = measures(Controller.PIDS);
    Map<Integer, Proc.Stat> processes =
        meter.processes(limited ? 2 * limits.processes() : Integer.MAX_VALUE);
    tasks = processes.values().stream().mapToInt(stat -> Math.max(1, stat.threads())).sum();
    if (limited && tasks > limits.processes()) {
      end(Limit.PROCESSES);
    }
    return processes;
  }

  /** Measures what an ended command has left, since it can write much between two checks. */
  void checkAtEnd() {
    if (limits.disk() > 0) {
      meter.measureFiles(Set.of());
      checkDisk();
    }
  }

  private void checkDisk() {
    if (limits.disk() > 0 && meter.disk() > limits.disk()) {
      end(Limit.DISK);
    }
  }

  private Duration cpuTime() {
    return kernel.holds(Controller.CPUACCT) ? kernel.cpuTime() : clock.spent();
  }

  private void end(Limit limit) {
    reached.compareAndSet(null, limit);
    kill.run();
  }

  Running.Exit explain(Running.Exit exit) {
    Limit limit = reached.get() != null ? reached.get() : kernel.reached();
    if (limit == null && limits.fileSize() > 0 && exit.code() == 128 + Proc.SIGXFSZ) {
      limit = Limit.FILE_SIZE;
    }
    // Whether a command over its limit succeeds must not depend on when it was last measured.
    int code = reached.get() != null && exit.code() == 0 ? 128 + Proc.SIGKILL : exit.code();
    long peak = Math.max(exit.peakMemory(), Math.max(peakMemory.get(), kernel.peakMemory()));
    return new Running.Exit(code, limit, Collections.max(List.of(exit.cpuTime(), cpuTime())), peak);
  }
}
