package dev.fence.linux;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.limits.Limiter;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A session's private temp folders, and what they show of the host's. */
final class SessionTemp {
  private final int root;
  private final List<String> folders;
  private final List<RealPath> shown = new CopyOnWriteArrayList<>();

  /** Takes a descriptor of the session's root folder, which the caller goes on owning. */
  SessionTemp(int root, List<String> folders) {
    this.root = root;
    this.folders = folders;
  }

  /** Returns a path by which this JVM reaches the session's own file there, or else the path. */
  String reach(String path) {
    String own = ownFile(path);
    return own == null ? path : Fs.pathOf(root) + own;
  }

  /** Returns where a path leads inside, if that is through a file that a command made. */
  private @Nullable String ownFile(String path) {
    String folder = FileRules.tempRootOf(path);
    if (folder == null || !folders.contains(folder) || path.equals(folder)) {
      return null;
    }
    int fd = Fs.follow(root, path);
    if (fd < 0) {
      return null;
    }
    try {
      Fs.Status inside = Fs.status(fd);
      Fs.Status onHost = Fs.status(path);
      boolean mounted =
          onHost != null && onHost.inode() == inside.inode() && onHost.device() == inside.device();
      // Later mounts leave their mount points behind in the session's folder.
      boolean mountPoint =
          onHost != null && shown.stream().anyMatch(other -> other.path().equals(path));
      return mounted || mountPoint ? null : Fs.readLink(Fs.AT_FDCWD, Fs.pathOf(fd)).target();
    } finally {
      Sys.close(fd);
    }
  }

  /**
   * Returns the directories and programs that a command's mounts have to show. Those in the host's
   * temp folders stay for the rest of the session, or a later command would find empty folders.
   */
  List<RealPath> hostPathsNeededBy(Launch launch) {
    List<RealPath> needed = new ArrayList<>(shown);
    for (String path : List.of(launch.directory(), launch.program())) {
      if (ownFile(path) != null) {
        continue;
      }
      RealPath real = RealPath.onHost("/", path);
      String folder = FileRules.tempRootOf(real.path());
      if (folder != null && folders.contains(folder) && !needed.contains(real)) {
        shown.add(real);
      }
      needed.add(real);
    }
    return needed;
  }

  /** Starts a limiter's watch, in which the files here count as memory. */
  void watchWith(Limiter limiter) {
    limiter.watch(Fs.pathOf(root), folders);
  }
}
