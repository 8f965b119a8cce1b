package dev.fence.linux.process;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The processes of one command.
 *
 * <p>Without a PID namespace they are known by a mark: a random value for a resource limit that the
 * kernel no longer uses, which every descendant inherits and the filter keeps them from changing.
 * Unlike ancestry, it survives the death of the launcher.
 */
public sealed class ProcessTree implements AutoCloseable permits SessionTree {
  private final long mark;
  private final @Nullable SessionTree session;
  private volatile int launcher;
  private volatile @Nullable LauncherFiles files;

  /** Takes a random number, which becomes the mark. */
  public ProcessTree(long random) {
    this((random >>> 2) | (1L << 40), null);
  }

  ProcessTree(long mark, @Nullable SessionTree session) {
    this.mark = mark;
    this.session = session;
  }

  /** Returns the processes that these may signal: their session's, or else themselves. */
  public ProcessTree kin() {
    return session != null ? session : this;
  }

  /** Takes the ended command out of its session, which keeps the time that it used. */
  public void leaveSession(Duration cpuTime) {
    if (session != null) {
      session.remove(this, cpuTime);
    }
  }

  boolean isOwnMark(long found) {
    return found == mark;
  }

  /** Returns the value for RLIMIT_LOCKS. */
  public long mark() {
    return mark;
  }

  /** Keeps a launcher in sight where /proc would hide it. It must not have been given its plan. */
  public void keepInSight(int launcher) {
    files = LauncherFiles.open(launcher);
  }

  /** Notes the launcher's id. */
  public void launchedBy(int launcher) {
    this.launcher = launcher;
  }

  /** Returns the launcher's id, or 0 before it is known. */
  public int launcher() {
    return launcher;
  }

  /** Returns the launcher's descendants. */
  public Set<Integer> living() {
    return living(Integer.MAX_VALUE);
  }

  /** Returns the launcher's descendants, or some of them if they are more than enough. */
  public Set<Integer> living(int enough) {
    LauncherFiles open = files;
    return launcher == 0
        ? Set.of()
        : Proc.descendants(launcher, open == null ? "" : open.children(), enough);
  }

  /** Returns the launcher's status, or null if it has gone. */
  public Proc.@Nullable Stat launcherStat() {
    LauncherFiles open = files;
    return open == null ? Proc.stat(launcher) : Proc.parseStat(open.stat());
  }

  /** Returns whether the launcher lives, and yet its children cannot be listed. */
  public boolean isHidden() {
    return files == null && Proc.stat(launcher) == null && Proc.exists(launcher);
  }

  /** Returns whether a process or thread bears the mark. */
  public boolean isMarked(int pid) {
    try (Arena arena = Arena.open()) {
      long limit = arena.longs(0, 0);
      return pid > 0
          && Sys.call(Syscall.PRLIMIT64, pid, Proc.RLIMIT_LOCKS, 0, limit) == 0
          && isOwnMark(arena.getLong(limit + 8));
    }
  }

  /** Kills every process that bears the mark. For when the launcher has died without doing so. */
  public void killMarked() {
    Set<Integer> killed = new HashSet<>();
    long lastNews = System.nanoTime();
    List<Integer> found;
    // One that waits for a disk which never answers cannot end, but runs no more either.
    do {
      found = Proc.all().stream().filter(pid -> isMarked(pid) && isRunning(pid)).toList();
      found.forEach(pid -> Proc.signal(pid, Proc.SIGKILL));
      lastNews = killed.addAll(found) ? System.nanoTime() : lastNews;
    } while (!found.isEmpty() && System.nanoTime() - lastNews < TimeUnit.SECONDS.toNanos(2));
  }

  private static boolean isRunning(int pid) {
    Proc.Stat stat = Proc.stat(pid);
    return stat != null && (stat.state() != 'Z' || stat.threads() > 1);
  }

  @Override
  public void close() {
    LauncherFiles open = files;
    if (open != null) {
      open.close();
    }
  }
}
