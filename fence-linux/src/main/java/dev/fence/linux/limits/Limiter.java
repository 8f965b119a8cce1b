package dev.fence.linux.limits;

import dev.fence.Protection;
import dev.fence.limits.CpuThrottle;
import dev.fence.limits.LimitJudge;
import dev.fence.limits.RuntimeHints;
import dev.fence.linux.kernel.Mount;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.ProcessTree;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Holds one command to its limits: by cgroups where it may, and otherwise by measuring. */
public final class Limiter implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  /** Near its limit on processes, a command is looked at this often. */
  private static final long QUICK_POLL_MILLIS = 2;

  private static final int FORKS_PER_MILLI = 10;

  private final Limits limits;
  private final Cgroups cgroups;
  private final WrittenFiles files;
  private final ProcfsMeter meter;
  private final LimitJudge judge;
  private final Runnable kill;
  private final Consumer<Refusal> refusals;
  private boolean closed;

  /**
   * Makes the cgroups.
   *
   * @param refusals told if the command is killed because it cannot be measured
   */
  public Limiter(Rules rules, ProcessTree members, Runnable kill, Consumer<Refusal> refusals) {
    this.kill = kill;
    this.refusals = refusals;
    limits = LimitJudge.wanted(rules);
    cgroups = new Cgroups(limits);
    files = new WrittenFiles(members::living);
    meter = new ProcfsMeter(members, files);
    CpuThrottle throttle =
        new CpuThrottle(
            limits.cpus(),
            System::nanoTime,
            (pid, stop) -> Proc.signal(pid, stop ? Proc.SIGSTOP : Proc.SIGCONT));
    judge = new LimitJudge(limits, cgroups, meter, throttle, kill);
  }

  /** Says how the limits would be held. It finds out by making the cgroups, and removes them. */
  public static Map<Protection, ProtectionStatus> holds(Rules rules) {
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
    try (Cgroups trial = new Cgroups(LimitJudge.wanted(rules))) {
      for (Controller controller : Controller.values()) {
        ProtectionStatus hold =
            trial.holds(controller.protection)
                ? controller == Controller.CPUACCT
                    ? ProtectionStatus.supervised(
                        "a cgroup's account, read every " + POLL_MILLIS + " ms")
                    : ProtectionStatus.kernel("a cgroup")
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

  /** Returns who has to hear of the command's changes to files. */
  public List<ChangeObserver> observers() {
    if (limits.disk() > 0) {
      return List.of(new FileWatch(files, List.of("/")));
    }
    if (!judge.measures(Protection.MEMORY_LIMIT)) {
      return List.of();
    }
    List<String> inMemory =
        Mount.of("self").stream().filter(m -> m.type().equals("tmpfs")).map(Mount::point).toList();
    return List.of(new FileWatch(files, inMemory));
  }

  /** Returns the resource limits that the command is to start with, by their kernel numbers. */
  public Map<Integer, Long> resourceLimits() {
    long tasks =
        judge.measures(Protection.PROCESS_LIMIT) ? ForkCounter.backstop(limits.processes()) : 0;
    return tasks == 0 ? Map.of() : Map.of(Proc.RLIMIT_NPROC, tasks);
  }

  /** Adds the variables that tell runtimes of a memory limit which they cannot find out. */
  public void addHints(Map<String, String> environment, List<String> argv) {
    if (judge.measures(Protection.MEMORY_LIMIT)) {
      RuntimeHints.addTo(environment, argv, limits.memory());
    }
  }

  /**
   * Starts to watch the command.
   *
   * @param root a path of its root folder that stays valid until this is closed
   * @param tempFolders its private temp folders, as it sees them
   */
  public void watch(String root, List<String> tempFolders) {
    if (!Controller.setIn(limits).isEmpty() || limits.disk() > 0) {
      tempFolders.forEach(folder -> meter.addTempFolder(root, folder));
      Background.run(this::poll);
    }
  }

  private synchronized void poll() {
    ForkCounter forks = judge.measures(Protection.PROCESS_LIMIT) ? new ForkCounter() : null;
    try {
      while (!closed) {
        if (forks == null) {
          judge.check();
          wait(POLL_MILLIS);
        } else {
          forks.reset();
          judge.check();
          waitCounting(forks);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      refusals.accept(LimitJudge.unmeasurable(e));
    } finally {
      kill.run(); // A command must not outlive the watch on its limits.
    }
  }

  /** Waits for the next check, and meanwhile counts the processes if there may be too many. */
  private void waitCounting(ForkCounter forks) throws InterruptedException {
    for (long left = POLL_MILLIS; left > 0 && !closed; ) {
      long millis = Math.max(QUICK_POLL_MILLIS, judge.roomForTasks() / FORKS_PER_MILLI);
      wait(Math.min(left, millis));
      left -= millis;
      if (left > 0 && !closed && forks.mayExceed(judge.roomForTasks())) {
        forks.reset();
        judge.countTasks();
      }
    }
  }

  /** Adds to the launcher's account of the end what the limits had to do with it. */
  public Running.Exit explain(Running.Exit exit) {
    stopWatching();
    judge.checkAtEnd();
    return judge.explain(exit);
  }

  /** Explains the end of one command of several, and goes on watching the others. */
  public synchronized Running.Exit explainSoFar(Running.Exit exit) {
    if (!closed && limits.disk() > 0) {
      judge.check();
    }
    return judge.explain(exit);
  }

  /** Ends the watch, and returns once it no longer looks at the command. */
  public synchronized void stopWatching() {
    closed = true;
    notifyAll();
  }

  @Override
  public void close() {
    stopWatching();
    files.close();
    meter.close();
    cgroups.close();
  }
}
