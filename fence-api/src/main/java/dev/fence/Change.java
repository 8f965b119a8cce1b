package dev.fence;

import dev.fence.journal.Difference;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * A file, folder or symlink in a {@linkplain Sandbox.Builder#trackChanges() tracked folder} that is
 * not what it was. A rename is a deletion and a creation. Immutable.
 */
public final class Change {
  /** What happened to the path. */
  public enum Kind {
    /** Nothing was there before. */
    CREATED,
    /**
     * Its type, contents, mode, owner, extended attributes or modification time differ. A folder's
     * time does not count.
     */
    MODIFIED,
    /** Nothing is there now. */
    DELETED
  }

  private final Difference difference;

  private Change(Difference difference) {
    this.difference = difference;
  }

  static List<Change> of(List<Difference> differences) {
    return differences.stream().map(Change::new).toList();
  }

  /** Returns the absolute, real path. */
  public Path path() {
    return PathText.toPath(difference.path());
  }

  /**
   * Returns the path as {@link #diff} names it: relative to the working directory, or outside that
   * to its tracked folder. It is empty for that folder itself.
   */
  public Path relativePath() {
    return Path.of("/").relativize(PathText.toPath("/" + difference.name()));
  }

  /** Returns what happened. */
  public Kind kind() {
    if (difference.before() == null) {
      return Kind.CREATED;
    }
    return difference.after() == null ? Kind.DELETED : Kind.MODIFIED;
  }

  /**
   * Returns a unified diff that {@code git apply} takes, with a binary patch for what is not UTF-8
   * text. It is empty for what git does not record, such as a folder or a time.
   *
   * <p>A list of changes holds 32 MiB of contents, small files first. For the rest, once either
   * version is gone, and for files over 128 MiB, the diff says only that the files differ.
   */
  public String diff() {
    return difference.diff();
  }

  Difference difference() {
    return difference;
  }

  /** Returns a line such as {@code modified src/Main.java}. A folder's ends with a slash. */
  @Override
  public String toString() {
    String name = difference.name().isEmpty() ? "." : Text.printable(difference.name());
    return kind().name().toLowerCase(Locale.ROOT) + " " + name + (difference.isFolder() ? "/" : "");
  }
}
