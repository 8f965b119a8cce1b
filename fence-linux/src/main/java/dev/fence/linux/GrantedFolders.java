package dev.fence.linux;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathRule;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Creates the granted folders in home that do not exist yet, and afterwards removes those that the
 * command left empty. A shared lock on each keeps one command from removing another's.
 */
final class GrantedFolders implements AutoCloseable {
  private static final Log LOG = Log.of(GrantedFolders.class);

  /** What this JVM has made and not yet removed, so that the last command to end can remove it. */
  private static final NavigableSet<String> MADE = new TreeSet<>();

  private record Lock(int fd, Fs.Status folder) {}

  private final Map<String, Lock> locks = new HashMap<>();
  private @Nullable FileRules madeFor;
  private List<String> wanted = List.of();

  GrantedFolders(FileRules files) {
    renew(files);
  }

  /** Adds the folders that other rules need, and makes again those that have gone. */
  @SuppressWarnings("ReferenceEquality") // Rules stay the same object until a path moves.
  void renew(FileRules files) {
    if (files != madeFor) {
      wanted =
          files.writeGrants().stream()
              .filter(files::isCreatedForTheRun)
              .map(PathRule::base)
              .toList();
      madeFor = files;
    }
    for (String folder : wanted) {
      Lock lock = locks.get(folder);
      if (lock == null || !lock.folder.isSameAs(Fs.linkStatus(folder))) {
        hold(folder);
      }
    }
  }

  boolean madeAny() {
    synchronized (MADE) {
      return locks.keySet().stream().anyMatch(MADE::contains);
    }
  }

  private void hold(String folder) {
    synchronized (MADE) {
      if (!make(folder)) {
        return;
      }
      int fd = Fs.open(folder, Fs.O_RDONLY | Fs.O_NOFOLLOW | Fs.O_NONBLOCK);
      if (fd >= 0) {
        Sys.call(Syscall.FLOCK, fd, Fs.LOCK_SH | Fs.LOCK_NB);
        Lock stale = locks.put(folder, new Lock(fd, Fs.status(fd)));
        Sys.close(stale == null ? -1 : stale.fd);
      }
    }
  }

  /** Returns whether the folder is there now, with no symlink on the way to it. */
  private static boolean make(String folder) {
    if (folder.length() == 1) {
      return true;
    }
    if (!make(PathText.parent(folder))) {
      return false;
    }
    Fs.Status status = Fs.linkStatus(folder);
    if (status != null) {
      return !status.isSymlink();
    }
    try {
      Files.createDirectory(PathText.toPath(folder));
      MADE.add(folder);
    } catch (IOException notOursToMake) {
      LOG.debug("A granted folder could not be created", notOursToMake);
    }
    return MADE.contains(folder);
  }

  @Override
  public void close() {
    synchronized (MADE) {
      locks.values().forEach(lock -> Sys.close(lock.fd));
      for (String folder : List.copyOf(MADE.descendingSet())) {
        int fd = Fs.open(folder, Fs.O_RDONLY | Fs.O_NOFOLLOW | Fs.O_NONBLOCK);
        boolean unused = fd < 0 || Sys.call(Syscall.FLOCK, fd, Fs.LOCK_EX | Fs.LOCK_NB) == 0;
        boolean awaitsChild =
            MADE.stream().anyMatch(other -> PathText.parent(other).equals(folder));
        if (unused && !awaitsChild) {
          Fs.removeFolder(Fs.AT_FDCWD, folder);
          MADE.remove(folder);
        }
        Sys.close(fd);
      }
    }
  }
}
