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
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  private static final class Folder {
    final Map<String, String> entries = new HashMap<>();

    /** The names that count as absent if they are symlinks that lead nowhere. */
    final Map<String, Boolean> existence = new HashMap<>();

    /** Null if the folder may change without a new stamp. */
    @Nullable Object stamp;
  }

  private final Map<String, Folder> folders = new HashMap<>();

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

  /** Remembers whether each of these relative paths leads anywhere from a real folder. */
  void noteExistence(String root, List<String> paths) {
    if (!entry(root).equals(FOLDER)) {
      return;
    }
    for (String path : paths) {
      String first = PathText.child(root, PathText.names(path).get(0));
      if (folder(root).existence.computeIfAbsent(first, HostSnapshot::exists)) {
        resolve(PathText.child(root, path));
      }
    }
  }

  private String entry(String path) {
    if (path.length() == 1) {
      return FOLDER;
    }
    String parent = PathText.parent(path);
    if (!folders.containsKey(parent) && !entry(parent).equals(FOLDER)) {
      return ABSENT;
    }
    return folder(parent).entries.computeIfAbsent(path, HostSnapshot::look);
  }

  private Folder folder(String path) {
    // No stamp yet: a sandbox that runs one short command never asks again.
    return folders.computeIfAbsent(path, unused -> new Folder());
  }

  /** Returns the folders in which a change may outdate this. */
  Set<String> folders() {
    return Collections.unmodifiableSet(folders.keySet());
  }

  /** Returns whether the host now differs from what was remembered. Not thread-safe. */
  boolean isOutdated() {
    for (Map.Entry<String, Folder> each : folders.entrySet()) {
      Folder folder = each.getValue();
      Object stamp = stamp(each.getKey());
      if ((stamp == null || !stamp.equals(folder.stamp)) && differs(folder)) {
        return true;
      }
      folder.stamp = stamp;
    }
    return false;
  }

  private static boolean differs(Folder folder) {
    for (Map.Entry<String, String> entry : folder.entries.entrySet()) {
      if (!look(entry.getKey()).equals(entry.getValue())) {
        return true;
      }
    }
    for (Map.Entry<String, Boolean> entry : folder.existence.entrySet()) {
      if (exists(entry.getKey()) != entry.getValue()) {
        return true;
      }
    }
    return false;
  }

  /** Unlike the time of modification, the time of change cannot be set back by a command. */
  private static @Nullable Object stamp(String folder) {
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
