package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.util.List;

/**
 * What path rules are resolved against. All paths are absolute {@link PathText}.
 *
 * @param directory the sandbox's working directory
 * @param policyFiles the files that the policy was read from
 */
public record PathContext(
    String directory, String home, List<String> policyFiles, TempSpace tempSpace) {

  /** Resolves a path that holds no wildcards, and may start with {@code ~}. */
  public RealPath resolve(String path) {
    boolean inHome = path.equals("~") || path.startsWith("~/");
    return RealPath.onHost(directory, inHome ? home + path.substring(1) : path);
  }

  /** What a backend does with {@code /tmp} and {@code /dev/shm}. */
  public enum TempSpace {
    /** The command has its own, and the host's entries show only where granted. */
    PRIVATE,
    /** The command may add entries to the host's, and change only those. */
    SHARED,
    /** They are folders like any other; only {@code TMPDIR} is writable. */
    TMPDIR_ONLY
  }
}
