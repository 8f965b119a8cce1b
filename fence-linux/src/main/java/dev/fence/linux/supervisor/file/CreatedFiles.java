package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which files the command created, by identity: a name may pass to someone else's file.
 * Thread-safe.
 */
public final class CreatedFiles {
  /** What tells a file from a later one that has its name, and perhaps its inode number. */
  record Identity(long device, long inode, long born) {
    static Identity of(Fs.Status status) {
      return new Identity(status.device(), status.inode(), status.born());
    }

    boolean isAt(String hostPath) {
      Fs.Status status = Fs.linkStatus(hostPath);
      return status != null && equals(of(status));
    }
  }

  private final Map<Identity, String> known = new ConcurrentHashMap<>();
  private volatile int pruneAt = 1024;

  /** Notes that the command has put a file at a path. */
  public void add(Fs.Status file, String path) {
    known.put(Identity.of(file), path);
  }

  public boolean contains(Fs.@Nullable Status status) {
    return status != null && known.containsKey(Identity.of(status));
  }

  /** Returns the host paths that still hold the files created there. */
  public List<String> survivors() {
    return known.values().stream()
        .distinct()
        .filter(path -> contains(Fs.linkStatus(path)))
        .toList();
  }

  /** Forgets the files that have left their host paths, once there are many. */
  void prune() {
    if (known.size() > pruneAt) {
      known.values().removeIf(path -> Fs.linkStatus(path) == null);
      pruneAt = Math.max(pruneAt, 2 * known.size());
    }
  }
}
