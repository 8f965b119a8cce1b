package dev.fence.spi;

import dev.fence.policy.Verdict;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hears of each change that a command makes to files, before and after it happens. Writes through a
 * descriptor are not seen, only the open that gave it.
 *
 * <p>Its methods may block, and run on several threads at once. Between {@link #before} and {@link
 * #after}, the sandbox's commands make no other observed change at, above or below those paths.
 */
public interface ChangeObserver {
  /** What is done to a path. */
  enum Operation {
    /** An existing file is opened for writing, or truncated. */
    WRITE,
    CREATE,
    REMOVE,
    RENAME,
    EXCHANGE,
    LINK,
    /** The mode, owner, times or attributes change. */
    METADATA
  }

  /**
   * One change. Its paths are the host's real ones.
   *
   * @param destination the second path of a rename, exchange or link
   */
  record FileChange(Operation operation, String path, @Nullable String destination) {}

  /** Returns the folders in which a change has to have an end for it to be told. */
  List<String> folders();

  /** Returns whether it also hears of the command's own temp files in those folders of the host. */
  default boolean observesTempFiles() {
    return false;
  }

  /** Is told of a change that the rules allow. Returns null, or why it is refused after all. */
  @Nullable Verdict before(FileChange change);

  /**
   * Is told how a change ended that it did not refuse. If that is unknown, it may have succeeded.
   */
  void after(FileChange change, boolean succeeded);
}
