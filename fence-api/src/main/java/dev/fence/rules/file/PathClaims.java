package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the changes of one sandbox's commands from misleading each other's checks. Without it, a
 * file could be made in a folder after that was found harmless and before it is renamed to {@code
 * .git}. Changes to unrelated paths do not wait for each other. Thread-safe.
 */
public final class PathClaims {
  /** Paths that are being judged or changed. */
  public interface Claim extends AutoCloseable {
    @Override
    void close();
  }

  private final List<String> claimed = new ArrayList<>();

  /** Waits until no change is under way at, above or below these paths, and claims them. */
  public synchronized Claim claim(List<String> paths) throws InterruptedException {
    while (isClaimed(paths, true)) {
      wait();
    }
    return take(paths);
  }

  /** Claims a path, or returns null if that would have to wait. */
  synchronized @Nullable Claim tryClaim(String path) {
    return isClaimed(List.of(path), true) ? null : take(List.of(path));
  }

  private Claim take(List<String> paths) {
    claimed.addAll(paths);
    return () -> release(paths);
  }

  /** Waits until no change is under way at or above these paths. */
  public synchronized void awaitQuiet(List<String> paths) throws InterruptedException {
    while (isClaimed(paths, false)) {
      wait();
    }
  }

  private boolean isClaimed(List<String> paths, boolean orBelow) {
    for (String other : claimed) {
      for (String path : paths) {
        if (PathText.isWithin(path, other) || (orBelow && PathText.isWithin(other, path))) {
          return true;
        }
      }
    }
    return false;
  }

  private synchronized void release(List<String> paths) {
    paths.forEach(claimed::remove);
    notifyAll();
  }
}
