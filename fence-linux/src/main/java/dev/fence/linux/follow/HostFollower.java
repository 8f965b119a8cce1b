package dev.fence.linux.follow;

import dev.fence.Protection;
import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.Trap;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathRule;
import dev.fence.spi.Launch;
import dev.fence.spi.Refusal;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows the host for one command: it resolves the denies again, masks what has appeared at a
 * hidden path, and mounts a replaced granted file anew. If a deny cannot be kept, it ends the
 * command.
 *
 * <p>It has a thread of its own, since a disk that hangs must not hold up the command's ending.
 */
public final class HostFollower implements AutoCloseable {
  /** A command that ends sooner than this is spared the cost of a thread and a process. */
  private static final long HEAD_START_MILLIS = 3;

  /** How many times as long as a look took to rest after it, once a folder proves to be busy. */
  private static final int REST_FACTOR = 20;

  private static final int BUSY_AFTER_LOOKS = 16;
  private static final long MAX_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long PATIENCE_MILLIS = 1000;
  private static final Log LOG = Log.of(HostFollower.class);

  private final Launch launch;
  private final HostCapabilities host;
  private final FileBoundary boundary;
  private final Set<Trap> traps;
  private final Consumer<FileRules> onNewRules;
  private final Runnable kill;
  private final GrantedFiles granted;
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile FileRules files;
  private volatile boolean closed;
  private int stop = -1;
  private boolean hung;

  /**
   * Prepares to follow.
   *
   * @param onNewRules told on the follower's thread when a deny or a protected path has moved
   */
  public HostFollower(
      Launch launch,
      HostCapabilities host,
      FileBoundary boundary,
      Set<Trap> traps,
      Consumer<FileRules> onNewRules,
      Runnable kill) {
    this.launch = launch;
    this.host = host;
    this.boundary = boundary;
    this.traps = traps;
    this.onNewRules = onNewRules;
    this.kill = kill;
    files = launch.rules().files();
    granted = new GrantedFiles(boundary);
  }

  /** Returns whether a command has any rule that a change on the host could affect. */
  public static boolean isNeeded(FileRules files) {
    return !files.readDenies().isEmpty()
        || !files.readGrants().isEmpty()
        || !files.readsByDefault();
  }

  /**
   * Starts to follow in a moment. Call this and {@link #close} on the loop's thread.
   *
   * @param root a descriptor of the sandbox's root folder
   * @param launcher the id of the sandbox's first process
   */
  public void start(EventLoop loop, int root, int launcher) {
    loop.after(
        HEAD_START_MILLIS,
        () -> {
          Cleanup own = new Cleanup();
          try {
            int[] pipe = Fs.pipe();
            stop = pipe[1];
            int stopped = Sys.closeWith(own, pipe[0]);
            LateMounts mounts =
                host.namespaces()
                    ? new LateMounts(Sys.closeWith(own, Fs.duplicate(root, 0)), launcher)
                    : null;
            Background.run(() -> run(own, stopped, mounts));
          } catch (RuntimeException | Error e) {
            own.close();
            ended.countDown();
            throw e;
          }
        });
  }

  private void run(Cleanup own, int stopped, @Nullable LateMounts mounts) {
    try (own) {
      HostWatcher watcher = own.add(new HostWatcher(stopped));
      int looksInARow = 0;
      while (!closed) {
        long start = System.nanoTime();
        catchUp(mounts);
        long looked = System.nanoTime();
        if (looksInARow > BUSY_AFTER_LOOKS) {
          EventLoop.poll(
              new int[] {stopped}, Math.min(MAX_REST_NANOS, (looked - start) * REST_FACTOR));
        }
        long rested = System.nanoTime();
        watcher.await(folders());
        looksInARow = System.nanoTime() - rested < MAX_REST_NANOS ? looksInARow + 1 : 0;
      }
    } catch (RuntimeException | Error e) {
      LOG.warn("Following the host's files failed", e);
      giveUp("the host's files", "following them failed: " + e);
    } finally {
      ended.countDown();
    }
  }

  private Set<String> folders() {
    Set<String> folders = new HashSet<>(files.resolvedThrough());
    if (host.namespaces()) {
      granted.tiedTo.forEach(
          (path, status) -> {
            if (!status.isFolder()) {
              folders.add(PathText.parent(path));
            }
          });
    }
    return folders;
  }

  private void catchUp(@Nullable LateMounts mounts) {
    FileRules now = files.current();
    if (now != files) {
      files = now;
      onNewRules.accept(now);
    }
    if (mounts != null) {
      renewGrants(mounts);
      if (!traps.contains(Trap.WRITES)) {
        boundary.protectedByMounts().forEach(path -> protect(mounts, path));
      }
    }
    if (traps.contains(Trap.GUARDED_READS) || !launch.rules().wants(Protection.FILE_READS)) {
      return;
    }
    for (PathRule deny : now.readDenies()) {
      if (deny.glob() != null) {
        checkGlob(deny);
      } else if (mounts != null) {
        mask(mounts, deny);
      } else if (!traps.contains(Trap.READS) && granted.opens(deny.base())) {
        giveUp(deny.base(), deny.label() + " now covers a file that Landlock had been given");
      }
    }
  }

  /** Reads go unguarded under a glob only while it starts where the command can read nothing. */
  private void checkGlob(PathRule deny) {
    if (boundary.showsAnythingIn(deny.base())) {
      giveUp(deny.base(), deny.label() + " now starts in a folder that the command can read");
    }
  }

  private void mask(LateMounts mounts, PathRule deny) {
    String path = deny.base();
    Fs.Status inside = mounts.inside(path);
    Fs.Status outside = inside == null ? null : Fs.linkStatus(path);
    if (inside == null || outside == null || !GrantedFiles.isSameFile(inside, outside)) {
      return;
    }
    int error = mounts.mask(path, inside.isFolder());
    // If the host has changed the path once more, the next look deals with that.
    if (error != 0
        && error != Errno.ENOENT
        && inside.isSameAs(mounts.inside(path))
        && !mounts.areDissolved()) {
      giveUp(path, deny.label() + " could not be applied again: " + Errno.describe(error));
    }
  }

  private void renewGrants(LateMounts mounts) {
    granted.tiedTo.forEach(
        (path, then) -> {
          Fs.Status now = then.isFolder() ? null : Fs.linkStatus(path);
          Fs.Status inside = now == null || !now.isFile() ? null : mounts.inside(path);
          if (now == null || inside == null || !GrantedFiles.isAllowed(files, path)) {
            return;
          }
          boolean fresh =
              GrantedFiles.isSameFile(now, inside) || mounts.renew(path, inside.inode()) == 0;
          // Landlock, which lies beneath the mounts, still lets only the old file be written.
          if (fresh && !boundary.isWritable(path)) {
            granted.tiedTo.put(path, now);
          }
        });
  }

  /** The protection is waived, so a failure ends nothing. */
  private static void protect(LateMounts mounts, String path) {
    Fs.Status inside = mounts.inside(path);
    Fs.Status around = mounts.inside(PathText.parent(path));
    if (inside != null && around != null && inside.mount() == around.mount()) {
      mounts.protect(path);
    }
  }

  private void giveUp(String target, String why) {
    if (!closed) {
      closed = true;
      Verdict verdict =
          Verdict.forbid(
              "a change on the host", "the command was killed, since " + why + "; start it again");
      launch.refusals().accept(Refusal.of(Violation.Kind.FAILURE, Refusal.FOLLOW, target, verdict));
      kill.run();
    }
  }

  /** Reports what a command that ended by itself has missed of the host's changes. */
  public void reportMissed(int exitCode) {
    close();
    if (hung) {
      return;
    }
    granted.reportReplaced(files, launch.refusals());
    if (!traps.contains(Trap.READS)) {
      granted.reportLateEntries(files, exitCode != 0, launch.refusals());
    }
  }

  @Override
  public void close() {
    closed = true;
    if (stop >= 0) {
      Sys.close(stop);
      stop = -1;
      try {
        hung = !ended.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
