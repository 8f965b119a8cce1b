package dev.fence.limits;

import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.Violation;
import dev.fence.policy.Verdict;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.spi.Refusal;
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
public final class LimitJudge {
  /** The limits that can be held by measuring processes. */
  public static final Set<Protection> MEASURABLE =
      Set.of(
          Protection.MEMORY_LIMIT,
          Protection.PROCESS_LIMIT,
          Protection.CPU_LIMIT,
          Protection.CPU_TIME_LIMIT);

  private static final int SIGKILL = 9;
  private static final int SIGXFSZ = 25;

  /** A new process is hidden until it has been confined, which must not end the command. */
  private static final int MOST_BLIND_CHECKS = 10;

  private final Limits limits;
  private final Set<Protection> measured = EnumSet.noneOf(Protection.class);
  private final KernelLimits kernel;
  private final ProcessMeter meter;
  private final CpuThrottle throttle;
  private final CpuClock clock;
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
  public LimitJudge(
      Limits limits, KernelLimits kernel, ProcessMeter meter, CpuThrottle throttle, Runnable kill) {
    this.limits = limits;
    this.kernel = kernel;
    this.meter = meter;
    this.throttle = throttle;
    this.kill = kill;
    clock = new CpuClock(meter::exists);
    measured.addAll(setIn(limits));
    measured.removeIf(kernel::holds);
  }

  /** Returns the limits of a policy, without the waived ones. */
  public static Limits wanted(Rules rules) {
    Limits all = rules.limits();
    return new Limits(
        all.timeout(),
        rules.wants(Protection.MEMORY_LIMIT) ? all.memory() : 0,
        rules.wants(Protection.PROCESS_LIMIT) ? all.processes() : 0,
        rules.wants(Protection.CPU_LIMIT) ? all.cpus() : 0,
        all.fileSize(),
        all.output(),
        rules.wants(Protection.CPU_TIME_LIMIT) ? all.cpuTime() : Duration.ZERO,
        rules.wants(Protection.DISK_LIMIT) ? all.disk() : 0);
  }

  /** Returns which of the {@link #MEASURABLE} limits are set. */
  public static Set<Protection> setIn(Limits limits) {
    Set<Protection> set = EnumSet.copyOf(MEASURABLE);
    set.removeIf(
        limit ->
            switch (limit) {
              case MEMORY_LIMIT -> limits.memory() == 0;
              case PROCESS_LIMIT -> limits.processes() == 0;
              case CPU_LIMIT -> limits.cpus() == 0;
              default -> limits.cpuTime().isZero();
            });
    return set;
  }

  /** Returns the report on a command that is killed because a check failed. */
  public static Refusal unmeasurable(RuntimeException cause) {
    Verdict verdict = Verdict.forbid("the limits", "the command was killed: " + cause.getMessage());
    return Refusal.of(Violation.Kind.FAILURE, "measure", "the command", verdict);
  }

  /** Returns whether a limit is held by looking at the processes, for want of a cgroup. */
  public boolean measures(Protection limit) {
    return measured.contains(limit);
  }

  /** Returns how many more processes and threads there was room for at the last count. */
  public int roomForTasks() {
    return limits.processes() - tasks;
  }

  /**
   * Measures once, and ends or slows the command if it is over a limit.
   *
   * @throws IllegalStateException if a process cannot be measured
   */
  public void check() {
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
    ProcessUsage launcher =
        measures(Protection.CPU_LIMIT) || measures(Protection.CPU_TIME_LIMIT)
            ? meter.launcher()
            : null;
    Map<Integer, ? extends ProcessUsage> processes = countTasks();
    blindChecks = processes.values().stream().anyMatch(ProcessUsage::hidden) ? blindChecks + 1 : 0;
    if (blindChecks > MOST_BLIND_CHECKS) {
      throw new IllegalStateException(
          "/proc hides one of its processes, which therefore cannot be held to the limits");
    }
    if (measures(Protection.MEMORY_LIMIT) || limits.disk() > 0) {
      meter.measureFiles(processes.keySet());
    }
    if (measures(Protection.MEMORY_LIMIT)) {
      long used = meter.memory(processes.keySet(), peakMemory.get());
      if (peakMemory.accumulateAndGet(used, Math::max) > limits.memory()) {
        end(Limit.MEMORY);
      }
    }
    checkDisk();
    if (launcher != null) {
      clock.update(processes, launcher.ticks() - launcher.ownTicks());
      if (measures(Protection.CPU_LIMIT)) {
        throttle.update(processes, launcher.ticks());
      }
    }
  }

  /** Lists the processes, and ends the command if they are too many. */
  public Map<Integer, ? extends ProcessUsage> countTasks() {
    boolean limited = measures(Protection.PROCESS_LIMIT);
    Map<Integer, ? extends ProcessUsage> processes =
        meter.processes(limited ? 2 * limits.processes() : Integer.MAX_VALUE);
    tasks = processes.values().stream().mapToInt(stat -> Math.max(1, stat.threads())).sum();
    if (limited && tasks > limits.processes()) {
      end(Limit.PROCESSES);
    }
    return processes;
  }

  /** Measures what an ended command has left, since it can write much between two checks. */
  public void checkAtEnd() {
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
    return kernel.holds(Protection.CPU_TIME_LIMIT) ? kernel.cpuTime() : clock.spent();
  }

  private void end(Limit limit) {
    reached.compareAndSet(null, limit);
    kill.run();
  }

  /** Adds to a launcher's account of the end what the limits had to do with it. */
  public Running.Exit explain(Running.Exit exit) {
    Limit limit = reached.get() != null ? reached.get() : kernel.reached();
    if (limit == null && limits.fileSize() > 0 && exit.code() == 128 + SIGXFSZ) {
      limit = Limit.FILE_SIZE;
    }
    // Whether a command over its limit succeeds must not depend on when it was last measured.
    int code = reached.get() != null && exit.code() == 0 ? 128 + SIGKILL : exit.code();
    long peak = Math.max(exit.peakMemory(), Math.max(peakMemory.get(), kernel.peakMemory()));
    return new Running.Exit(code, limit, Collections.max(List.of(exit.cpuTime(), cpuTime())), peak);
  }
}
