package dev.fence.journal;

import dev.fence.spi.Disk;
import dev.fence.spi.Disk.Status;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A path that is not what it was. Null stands for nothing there.
 *
 * @param name the path as a diff names it, relative to the working directory or a tracked folder
 */
public record Difference(String path, String name, @Nullable Side before, @Nullable Side after) {
  /** The largest file that is read for a diff. */
  private static final long MAX_FILE = 128 << 20;

  /** One version of a file. Its contents are in memory, or are read if they are still on disk. */
  public static final class Side {
    final Status status;
    private final Disk disk;
    private final @Nullable String source;
    private final @Nullable Status sourceStatus;
    private volatile byte @Nullable [] held;

    private Side(Status status, Disk disk, @Nullable String source) throws IOException {
      this.status = status;
      this.disk = disk;
      this.source = source;
      sourceStatus = source == null ? null : disk.status(source);
    }

    byte @Nullable [] contents() {
      if (status.isSymlink()) {
        return PathText.encode(status.target());
      }
      byte[] known = held;
      if (known != null || source == null || sourceStatus == null || status.size() > MAX_FILE) {
        return known;
      }
      try (InputStream in = disk.read(source)) {
        byte[] bytes = in.readNBytes((int) Math.min(sourceStatus.size(), MAX_FILE));
        return Stamps.isUntouched(sourceStatus, disk.status(source), false) ? bytes : null;
      } catch (IOException gone) {
        return null;
      }
    }
  }

  /** Returns whether the path is a folder, or was one if it is gone. */
  public boolean isFolder() {
    Side last = after != null ? after : before;
    return last != null && last.status.isFolder();
  }

  /** Returns the change as a patch in git's format. */
  public String diff() {
    return GitPatch.of(name, before, after);
  }

  /** Compares the wanted paths with what they were, in the order of their names. */
  static List<Difference> find(Ledger ledger, Past past, Predicate<Past.Item> wanted)
      throws IOException {
    List<Difference> found = new ArrayList<>();
    for (Past.Item item : past.items.values()) {
      String path = item.path();
      if (!ledger.isTracked(path) || !wanted.test(item)) {
        continue;
      }
      Status was = item.was() == null ? null : item.was().status();
      Status now = item.now();
      String contents = was != null && was.isFile() ? past.contentsOf(was) : null;
      if (differs(ledger, item, contents)) {
        found.add(
            new Difference(
                path,
                name(ledger.header, path),
                was == null ? null : new Side(was, ledger.disk, contents),
                now == null ? null : new Side(now, ledger.disk, now.isFile() ? path : null)));
      }
    }
    return found;
  }

  private static boolean differs(Ledger ledger, Past.Item item, @Nullable String contents)
      throws IOException {
    Entry.Saved was = item.was();
    Status now = item.now();
    if (was == null || now == null) {
      return was != null || now != null;
    }
    if (!Stamps.lookAlike(was.status(), now)
        || !was.attributes().equals(ledger.describe(item.path(), now).attributes())) {
      return true;
    }
    // A write can leave the size and the time as they were.
    return now.isFile()
        && !item.path().equals(contents)
        && (contents == null || !ledger.haveSameContents(contents, item.path()));
  }

  private static String name(Entry.Header header, String path) {
    String base = header.directory();
    for (String folder : header.folders()) {
      base = PathText.isWithin(path, base) ? base : folder;
    }
    return String.join("/", PathText.names(path.substring(base.length())));
  }

  /** Reads contents into memory, small files first, so that diffs outlive the journal. */
  static void hold(List<Difference> differences, long budget) {
    List<Difference> bySize = new ArrayList<>(differences);
    bySize.sort(Comparator.comparingLong(Difference::size));
    long left = budget;
    for (Difference difference : bySize) {
      left -= difference.size();
      if (left < 0) {
        return;
      }
      for (Side side : new @Nullable Side[] {difference.before, difference.after}) {
        if (side != null) {
          side.held = side.contents();
        }
      }
    }
  }

  private long size() {
    return size(before) + size(after);
  }

  private static long size(@Nullable Side side) {
    return side == null || !side.status.isFile() ? 0 : side.status.size();
  }
}
