package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;

/**
 * What a path in a call leads to.
 *
 * @param real the path by which the rules know it
 * @param reach the path by which the supervisor gets at it
 * @param heldFlags if the path names one of the caller's descriptors, its open flags; else -1
 */
public record ResolvedPath(RealPath real, State state, String reach, int heldFlags) {
  enum State {
    /** A folder on the way does not exist. */
    NO_PARENT,
    ABSENT,
    SYMLINK,
    PRESENT,
    /** It is none of the host's files: a pipe, a deleted file, a nested sandbox's own tmpfs. */
    NAMELESS
  }

  public String path() {
    return real.path();
  }

  public boolean exists() {
    return state != State.ABSENT && state != State.NO_PARENT;
  }

  FileRules.Shape shape() {
    return state == State.SYMLINK ? FileRules.Shape.SYMLINK : FileRules.Shape.OTHER;
  }

  boolean isFolder() {
    Fs.Status status = state == State.PRESENT ? Fs.linkStatus(reach) : null;
    return status != null && status.isFolder();
  }
}
