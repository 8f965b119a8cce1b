package dev.fence.linux.follow;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.launcher.LauncherJob;
import dev.fence.linux.plan.Masks;
import dev.fence.text.PathText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks at the mounts of a running sandbox, and adds to them. What it mounts is read-only. */
final class LateMounts {
  private final int root;
  private final int launcher;

  /** Takes a descriptor of the sandbox's root folder, and the id of its first process. */
  LateMounts(int root, int launcher) {
    this.root = root;
    this.launcher = launcher;
  }

  /** Returns what the command finds at a path without a symlink, or null if nothing. */
  Fs.@Nullable Status inside(String path) {
    int fd = Fs.locate(root, path);
    if (fd == -Errno.EMFILE || fd == -Errno.ENFILE) {
      // No answer would pass for "nothing", so take one that needs no descriptor.
      return Fs.status(root, "." + path, Fs.AT_SYMLINK_NOFOLLOW);
    }
    try {
      return fd < 0 ? null : Fs.status(fd, "", Fs.AT_EMPTY_PATH);
    } finally {
      Sys.close(fd);
    }
  }

  /**
   * Once its last process has ended, a sandbox loses its own mounts and so shows all that it hid.
   * Its {@code /proc} is then a bare folder, or the host's.
   */
  boolean areDissolved() {
    Fs.Status proc = inside("/proc");
    return proc != null && (proc.mount() == Fs.status(root).mount() || isHostsProc(proc));
  }

  private static boolean isHostsProc(Fs.Status proc) {
    Fs.Status hosts = Fs.status("/proc");
    return hosts != null && hosts.device() == proc.device();
  }

  /** Hides a path. Returns 0 or an errno. */
  int mask(String path, boolean folder) {
    return path.equals("/") ? Errno.EINVAL : mount(folder ? "" : Masks.FILE, path, "");
  }

  /** Puts the host's file in the place of a mount of an earlier one. Returns 0 or an errno. */
  int renew(String path, long staleInode) {
    return mount(path, path, Long.toUnsignedString(staleInode));
  }

  /** Makes a path read-only. Returns 0 or an errno. */
  int protect(String path) {
    return mount(path, path, "");
  }

  /**
   * Mounts one thing.
   *
   * @param source a path of the host, or nothing for an empty folder
   * @param staleInode if not empty, a mount of this inode at the target is removed first
   */
  private int mount(String source, String target, String staleInode) {
    int namespace = Fs.open("/proc/" + launcher + "/ns/mnt", Fs.O_RDONLY);
    try {
      Errno.check(namespace);
      // The id may have passed to another process.
      if (!Fs.status(root).isSameAs(Fs.status("/proc/" + launcher + "/root"))) {
        return Errno.ESRCH;
      }
      List<String> job =
          List.of("mount", source, PathText.parent(target), PathText.name(target), staleInode);
      return LauncherJob.await(LauncherJob.start(job, namespace));
    } catch (Errno e) {
      return e.number;
    } finally {
      Sys.close(namespace);
    }
  }
}
