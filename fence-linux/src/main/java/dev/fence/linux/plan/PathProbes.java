package dev.fence.linux.plan;

import dev.fence.linux.kernel.Fs;
import dev.fence.text.PathText;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What a plan found at the host's paths, each of which it looks at once. */
final class PathProbes {
  private static final int FILE_TYPE = 0xf000;

  private final Map<String, Optional<Fs.Status>> found = new ConcurrentHashMap<>();

  /** Returns the status of a path itself, or null if it is absent or lies beyond a symlink. */
  Fs.@Nullable Status status(String path) {
    Optional<Fs.Status> known = found.get(path);
    if (known == null) {
      Fs.Status parent = path.length() == 1 ? null : status(PathText.parent(path));
      if (path.length() > 1 && (parent == null || !parent.isFolder())) {
        return null;
      }
      known = Optional.ofNullable(Fs.linkStatus(path));
      found.put(path, known);
    }
    return known.orElse(null);
  }

  /** Returns the path, or else the nearest one above it that has a status. */
  String nearest(String path) {
    String at = path;
    while (at.length() > 1 && status(at) == null) {
      at = PathText.parent(at);
    }
    return at;
  }

  /** Returns whether each path still has the same file, or still has none. */
  boolean stillHold() {
    for (Map.Entry<String, Optional<Fs.Status>> probe : found.entrySet()) {
      Fs.Status then = probe.getValue().orElse(null);
      Fs.Status now = Fs.linkStatus(probe.getKey());
      // A symlink can get the inode number of the folder that it replaces.
      boolean same =
          (then == null || now == null)
              ? (then == null && now == null)
              : (then.isSameAs(now) && (then.mode() & FILE_TYPE) == (now.mode() & FILE_TYPE));
      if (!same) {
        return false;
      }
    }
    return true;
  }
}
