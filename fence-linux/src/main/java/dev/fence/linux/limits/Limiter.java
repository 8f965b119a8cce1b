package dev.fence.linux.limits;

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
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds one command to its limits: by cgroups where it may, and otherwise by measuring. */
public final class Limiter implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  private final Cgroups cgroups;
  private final LimitJudge judge;
  private final Runnable kill;
  private final boolean needsWatching;
  private boolean closed;

  /** Makes the cgroups. */
  public Limiter(Rules rules, ProcessTree members, Runnable kill) {
    this.kill = kill;
    Limits limits = rules.limits();
    Set<Controller> wanted = wanted(rules);
    needsWatching = !wanted.isEmpty();
    cgroups = new Cgroups(wanted, limits);
    CpuThrottle throttle = new CpuThrottle(limits.cpus(), System::nanoTime, Proc::signal);
    judge = new LimitJudge(limits, wanted, cgroups, new ProcfsMeter(members), throttle, kill);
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
    return judge.countsForks();
  }

  /** Returns whether there is room for another process or thread, and ends the command if not. */
  public boolean mayFork() {
    return judge.mayFork();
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
        judge.check(tempFolders);
        wait(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      kill.run(); // A command must not outlive the watch on its limits.
    }
  }

  /** Adds to the launcher's account of the end what the limits had to do with it. */
  public Running.Exit explain(Running.Exit exit) {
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
    cgroups.close();
  }
}
