package dev.fence.linux.supervisor.file;

import static java.util.Objects.requireNonNull;

import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import java.util.List;
import java.util.Map;

/**
 * Where a path in a call leads, as the broker found it.
 *
 * @param real the path by which the rules know it
 * @param status of the file, or of its folder if it is absent
 * @param heldFlags if the path names one of the caller's descriptors, its open flags; else -1
 */
public record ResolvedPath(RealPath real, State state, Fs.Status status, int marks, int heldFlags) {
  /** It is in a proc file system. */
  static final int IN_PROC = 1;

  /** It is on a mount that the sandbox does not show under this name. */
  static final int FOREIGN = 2;

  /** It has been removed, and the path is the one that it last had. */
  static final int UNLINKED = 4;

  /** It was reached through /proc/self. */
  static final int VIA_SELF = 8;

  /** It is none of the host's files: a pipe, or a file in a nested sandbox's own tmpfs. */
  static final int NAMELESS = 1 << 16;

  /** In the order of enum place_state. */
  public enum State {
    /** A folder on the way does not exist. */
    NO_PARENT,
    ABSENT,
    PRESENT
  }

  /** Makes one from the broker's texts: the path, and then the spellings that led to a symlink. */
  public static ResolvedPath of(
      List<String> texts, State state, Fs.Status status, int marks, int heldFlags) {
    String path = texts.get(0);
    RealPath real =
        new RealPath(
            normal(path), Map.of(), texts.stream().skip(1).map(ResolvedPath::normal).toList());
    return new ResolvedPath(
        real, state, status, marks | (path.startsWith("/") ? 0 : NAMELESS), heldFlags);
  }

  /** The part of a path that does not exist is as the caller wrote it. */
  private static String normal(String path) {
    return requireNonNull(RealPath.walk("/", path, (link, last) -> null)).path();
  }

  public String path() {
    return real.path();
  }

  public boolean exists() {
    return state == State.PRESENT;
  }

  boolean is(int mark) {
    return (marks & mark) != 0;
  }

  boolean isFolder() {
    return exists() && status.isFolder();
  }

  FileRules.Shape shape() {
    return exists() && status.isSymlink() ? FileRules.Shape.SYMLINK : FileRules.Shape.OTHER;
  }

  boolean isDevice() {
    return !is(NAMELESS) && Devices.governs(path()) && !path().startsWith("/dev/pts/");
  }
}
