package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the host had at the paths that some rules were resolved through. While the host is quiet, it
 * takes one call for each folder to tell that all of this still holds.
 */
final class HostSnapshot {
  private static final String ABSENT = "";
  private static final String FOLDER = "d";
  private static final String FILE = "f";
  private static final String SYMLINK_TO = "@";

  /** Two changes within one tick of a file system's clock leave the same time behind. */
  private static final long TICK_MILLIS = 20;

  private static final long COARSE_TICK_MILLIS = 2000;

  /** A folder, or a path where one may appear, and what is remembered of its entries. */
  private static final class Folder {
    final Map<String, String> entries = new HashMap<>();

    /** The entries that count as absent if they are symlinks that lead nowhere. */
    final Map<String, Boolean> existence = new HashMap<>();

    boolean present;

    /** Null if the folder may change without a new stamp. */
    @Nullable Map<String, Object> stamp;
  }

  /** Sorted, so that each folder comes after its parent. */
  private final Map<String, Folder> folders = new TreeMap<>();

  private volatile @Nullable Set<String> present;

  /** Resolves an absolute path and remembers the way. Returns null for a loop of symlinks. */
  @Nullable RealPath resolve(String path) {
    return RealPath.walk(
        "/",
        path,
        (at, last) -> {
          String entry = entry(at);
          return entry.startsWith(SYMLINK_TO) ? entry.substring(1) : null;
        });
  }

  /**
   * Remembers whether each of these relative paths leads anywhere from a real folder. Returns
   * whether any may.
   */
  boolean noteExistence(String root, List<String> paths) {
    Folder folder = folder(root);
    boolean any = false;
    for (String path : paths) {
      int slash = path.indexOf('/');
      String first = PathText.child(root, slash < 0 ? path : path.substring(0, slash));
      if (folder.existence.computeIfAbsent(first, at -> folder.present && exists(at))) {
        String whole = PathText.child(root, path);
        RealPath parent = resolve(PathText.parent(whole));
        if (slash >= 0 && parent != null) {
          noteExistence(parent.path(), List.of(PathText.name(whole)));
        }
        any = true;
      }
    }
    return any;
  }

  private String entry(String path) {
    if (path.length() == 1) {
      return FOLDER;
    }
    Folder parent = folder(PathText.parent(path));
    return parent.entries.computeIfAbsent(path, at -> parent.present ? look(at) : ABSENT);
  }

  private Folder folder(String path) {
    Folder folder = folders.get(path);
    if (folder == null) {
      folder = new Folder();
      folder.present = entry(path).equals(FOLDER);
      folders.put(path, folder);
    }
    return folder;
  }

  /** Returns the folders in which a change may outdate this, as {@link #isOutdated} left them. */
  Set<String> folders() {
    Set<String> known = present;
    return known != null ? known : notePresent();
  }

  private Set<String> notePresent() {
    Set<String> found = new HashSet<>();
    folders.forEach(
        (path, folder) -> {
          if (folder.present) {
            found.add(path);
          }
        });
    Set<String> known = Collections.unmodifiableSet(found);
    present = known;
    return known;
  }

  /**
   * Returns whether a path may now lead elsewhere, or has come or gone where its existence was
   * noted. It takes other changes in. Only one thread at a time may call this.
   */
  boolean isOutdated() {
    boolean moved = false;
    for (Map.Entry<String, Folder> each : folders.entrySet()) {
      Folder folder = each.getValue();
      boolean wasPresent = folder.present;
      folder.present = entry(each.getKey()).equals(FOLDER);
      moved |= wasPresent != folder.present;
      Map<String, Object> stamp = folder.present ? stamp(each.getKey()) : null;
      boolean same = folder.present ? stamp != null && stamp.equals(folder.stamp) : !wasPresent;
      if (!same && (isOnAnotherDisk(folder, stamp) || differs(folder))) {
        folder.present = wasPresent;
        return true;
      }
      folder.stamp = stamp;
    }
    if (moved) {
      notePresent();
    }
    return false;
  }

  private static boolean isOnAnotherDisk(Folder folder, @Nullable Map<String, Object> stamp) {
    return stamp != null
        && folder.stamp != null
        && !Objects.equals(stamp.get("dev"), folder.stamp.get("dev"));
  }

  private static boolean differs(Folder folder) {
    for (Map.Entry<String, String> entry : folder.entries.entrySet()) {
      String then = entry.getValue();
      String now = folder.present ? look(entry.getKey()) : ABSENT;
      if (!now.equals(then) && (now.startsWith(SYMLINK_TO) || then.startsWith(SYMLINK_TO))) {
        return true;
      }
      entry.setValue(now);
    }
    for (Map.Entry<String, Boolean> entry : folder.existence.entrySet()) {
      if ((folder.present && exists(entry.getKey())) != entry.getValue()) {
        return true;
      }
    }
    return false;
  }

  /** Unlike the time of modification, the time of change cannot be set back by a command. */
  private static @Nullable Map<String, Object> stamp(String folder) {
    try {
      Map<String, Object> stamp =
          Files.readAttributes(PathText.toPath(folder), "unix:ctime,ino,dev");
      Instant changed =
          stamp.get("ctime") instanceof FileTime time ? time.toInstant() : Instant.MAX;
      long tick =
          changed.equals(changed.truncatedTo(ChronoUnit.SECONDS))
              ? COARSE_TICK_MILLIS
              : TICK_MILLIS;
      return changed.isBefore(Instant.now().minusMillis(tick)) ? stamp : null;
    } catch (IOException | UnsupportedOperationException unknown) {
      return null;
    }
  }

  private static boolean exists(String path) {
    return Files.exists(PathText.toPath(path));
  }

  private static String look(String path) {
    Path file = PathText.toPath(path);
    try {
      BasicFileAttributes found =
          Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (found.isSymbolicLink()) {
        return SYMLINK_TO + PathText.of(Files.readSymbolicLink(file));
      }
      return found.isDirectory() ? FOLDER : FILE;
    } catch (IOException absentOrOutOfReach) {
      return ABSENT;
    }
  }
}
