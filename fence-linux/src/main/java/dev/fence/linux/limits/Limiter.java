package dev.fence.linux.limits;

import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.ProcessTree;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Holds one command to its limits: by cgroups where it may, and otherwise by measuring. */
public final class Limiter implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  private final Limits limits;
  private final Set<Controller> measured;
  private final Cgroups cgroups;
  private final ProcessTree members;
  private final Runnable kill;
  private final boolean needsWatching;
  private final AtomicReference<@Nullable Limit> reached = new AtomicReference<>();
  private final AtomicLong peakMemory = new AtomicLong();
  private final CpuThrottle throttle;
  private boolean closed;

  /** At least as many as there are. Only the supervisor's thread uses it. */
  private int tasksAtMost = 1;

  /** Makes the cgroups. */
  public Limiter(Rules rules, ProcessTree members, Runnable kill) {
    this.limits = rules.limits();
    this.members = members;
    this.kill = kill;
    measured = wanted(rules);
    needsWatching = !measured.isEmpty();
    cgroups = new Cgroups(measured, limits);
    measured.removeIf(cgroups::holds);
    throttle = new CpuThrottle(limits.cpus());
  }

  private static Set<Controller> wanted(Rules rules) {
    Set<Controller> wanted = EnumSet.allOf(Controller.class);
    wanted.removeIf(
        controller -> !controller.isSet(rules.limits()) || !rules.wants(controller.protection));
    return wanted;
  }

  /** Says how the limits would be held. It finds out by making the cgroups, and removes them. */
  public static Map<Protection, ProtectionStatus> holds(Rules rules) {
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
    try (Cgroups trial = new Cgroups(wanted(rules), rules.limits())) {
      for (Controller controller : Controller.values()) {
        ProtectionStatus hold =
            trial.holds(controller)
                ? ProtectionStatus.kernel("a cgroup")
                : ProtectionStatus.supervised(
                    "measured every " + POLL_MILLIS + " ms, since no cgroup can be made");
        holds.put(
            controller.protection,
            controller.isSet(rules.limits()) ? hold : ProtectionStatus.NOT_REQUESTED);
      }
    }
    holds.put(
        Protection.FILE_SIZE_LIMIT,
        rules.limits().fileSize() > 0
            ? ProtectionStatus.kernel("RLIMIT_FSIZE")
            : ProtectionStatus.NOT_REQUESTED);
    return holds;
  }

  /** Returns the cgroups that the command is to join. */
  public List<String> cgroupFolders() {
    return cgroups.folders();
  }

  /** Returns whether {@link #mayFork} has to be asked. */
  public boolean countsForks() {
    return measured.contains(Controller.PIDS);
  }

  /** Returns whether there is room for another process or thread, and ends the command if not. */
  public boolean mayFork() {
    if (tasksAtMost >= limits.processes()) {
      tasksAtMost = tasks(statuses());
    }
    if (tasksAtMost >= limits.processes() || reached.get() != null) {
      end(Limit.PROCESSES);
      return false;
    }
    tasksAtMost++;
    return true;
  }

  /**
   * Starts to watch the command.
   *
   * @param tempFolders its private temp folders, by paths that stay valid until this is closed
   */
  public void watch(List<String> tempFolders) {
    if (needsWatching) {
      Background.run(() -> poll(tempFolders));
    }
  }

  private synchronized void poll(List<String> tempFolders) {
    try {
      while (!closed) {
        check(tempFolders);
        wait(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      kill.run(); // A command must not outlive the watch on its limits.
    }
  }

  private void check(List<String> tempFolders) {
    Limit byKernel = cgroups.reached();
    if (byKernel != null) {
      end(byKernel);
    }
    if (measured.isEmpty()) {
      return;
    }
    Map<Integer, Proc.Stat> processes = statuses();
    if (measured.contains(Controller.PIDS) && tasks(processes) > limits.processes()) {
      end(Limit.PROCESSES);
    }
    if (measured.contains(Controller.MEMORY)) {
      long used = MemoryGauge.measure(processes.keySet(), tempFolders, peakMemory.get());
      if (peakMemory.accumulateAndGet(used, Math::max) > limits.memory()) {
        end(Limit.MEMORY);
      }
    }
    Proc.Stat launcher = measured.contains(Controller.CPU) ? Proc.stat(members.launcher()) : null;
    if (launcher != null) {
      throttle.update(processes, launcher.ticks());
    }
  }

  private Map<Integer, Proc.Stat> statuses() {
    Map<Integer, Proc.Stat> processes = new LinkedHashMap<>();
    for (int pid : members.living()) {
      Proc.Stat stat = Proc.stat(pid);
      if (stat != null) {
        processes.put(pid, stat);
      }
    }
    return processes;
  }

  private static int tasks(Map<Integer, Proc.Stat> processes) {
    return processes.values().stream().mapToInt(stat -> Math.max(1, stat.threads())).sum();
  }

  private void end(Limit limit) {
    reached.compareAndSet(null, limit);
    kill.run();
  }

  /** Adds to the launcher's account of the end what the limits had to do with it. */
  public Running.Exit explain(Running.Exit exit) {
    Limit limit = reached.get() != null ? reached.get() : cgroups.reached();
    if (limit == null && limits.fileSize() > 0 && exit.code() == 128 + Proc.SIGXFSZ) {
      limit = Limit.FILE_SIZE;
    }
    long peak = Math.max(exit.peakMemory(), Math.max(peakMemory.get(), cgroups.peakMemory()));
    return new Running.Exit(exit.code(), limit, exit.cpuTime(), peak);
  }

  /** Ends the watch, and returns once it no longer looks at the command. */
  public synchronized void stopWatching() {
    closed = true;
    notifyAll();
  }

  @Override
  public void close() {
    stopWatching();
    cgroups.close();
  }
}
