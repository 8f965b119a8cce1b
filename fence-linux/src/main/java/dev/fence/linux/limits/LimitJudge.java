package dev.fence.linux.limits;

import dev.fence.Limit;
import dev.fence.linux.kernel.Proc;
import dev.fence.rules.Limits;
import dev.fence.spi.Running;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Decides from measurements whether a command is over a limit, and remembers the first. */
final class LimitJudge {
  private final Limits limits;
  private final Set<Controller> measured = EnumSet.noneOf(Controller.class);
  private final KernelLimits kernel;
  private final ProcessMeter meter;
  private final CpuThrottle throttle;
  private final Runnable kill;
  private final AtomicReference<@Nullable Limit> reached = new AtomicReference<>();
  private final AtomicLong peakMemory = new AtomicLong();

  /** At least as many as there are. Only the supervisor's thread uses it. */
  private int tasksAtMost = 1;

  LimitJudge(
      Limits limits,
      Set<Controller> wanted,
      KernelLimits kernel,
      ProcessMeter meter,
      CpuThrottle throttle,
      Runnable kill) {
    this.limits = limits;
    this.kernel = kernel;
    this.meter = meter;
    this.throttle = throttle;
    this.kill = kill;
    measured.addAll(wanted);
    measured.removeIf(kernel::holds);
  }

  boolean countsForks() {
    return measured.contains(Controller.PIDS);
  }

  boolean mayFork() {
    if (tasksAtMost >= limits.processes()) {
      tasksAtMost = tasks(meter.processes());
    }
    if (tasksAtMost >= limits.processes() || reached.get() != null) {
      end(Limit.PROCESSES);
      return false;
    }
    tasksAtMost++;
    return true;
  }

  /** Measures once, and ends or slows the command if it is over a limit. */
  void check(List<String> tempFolders) {
    Limit byKernel = kernel.reached();
    if (byKernel != null) {
      end(byKernel);
    }
    if (measured.isEmpty()) {
      return;
    }
    Map<Integer, Proc.Stat> processes = meter.processes();
    if (measured.contains(Controller.PIDS) && tasks(processes) > limits.processes()) {
      end(Limit.PROCESSES);
    }
    if (measured.contains(Controller.MEMORY)) {
      long used = meter.memory(processes.keySet(), tempFolders, peakMemory.get());
      if (peakMemory.accumulateAndGet(used, Math::max) > limits.memory()) {
        end(Limit.MEMORY);
      }
    }
    Proc.Stat launcher = measured.contains(Controller.CPU) ? meter.launcher() : null;
    if (launcher != null) {
      throttle.update(processes, launcher.ticks());
    }
  }

  private static int tasks(Map<Integer, Proc.Stat> processes) {
    return processes.values().stream().mapToInt(stat -> Math.max(1, stat.threads())).sum();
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
    long peak = Math.max(exit.peakMemory(), Math.max(peakMemory.get(), kernel.peakMemory()));
    return new Running.Exit(exit.code(), limit, exit.cpuTime(), peak);
  }
}
