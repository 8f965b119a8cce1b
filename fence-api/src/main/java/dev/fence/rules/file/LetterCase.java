package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which folders ignore the case of names, as those that Docker Desktop and WSL share do.
 * No file system says so in a portable way, so this looks names up in another case. Thread-safe.
 */
final class LetterCase {
  private static final int MAX_REMEMBERED = 1024;

  private enum Habit {
    KEEPS,
    IGNORES,
    UNKNOWN
  }

  /** The others are asked again each time, since such a disk may be mounted there later. */
  private final Set<String> ignoring = ConcurrentHashMap.newKeySet();

  /** Returns whether a folder may ignore case, which is what a deny has to assume. */
  boolean mayBeIgnoredIn(String folder) {
    return habitOf(folder) != Habit.KEEPS;
  }

  /** Returns whether a folder is known to ignore case, which is what a grant needs. */
  boolean isIgnoredIn(String folder) {
    return habitOf(folder) == Habit.IGNORES;
  }

  /** Returns a path in which the given names, which are folded, stand for their other spellings. */
  String respell(String path, Set<String> names) {
    if (PathText.fold(path).equals(path)) {
      return path;
    }
    String spelt = "/";
    for (String name : PathText.names(path)) {
      String folded = PathText.fold(name);
      boolean same = !folded.equals(name) && names.contains(folded) && mayBeIgnoredIn(spelt);
      spelt = PathText.child(spelt, same ? folded : name);
    }
    return spelt;
  }

  private Habit habitOf(String folder) {
    if (ignoring.contains(folder)) {
      return Habit.IGNORES;
    }
    String parent = PathText.parent(folder);
    Map<String, Object> before = attributes(folder);
    if (before == null) {
      return folder.length() == 1 ? Habit.UNKNOWN : habitOf(parent);
    }
    // A folder takes after its parent, which a command has less power to disturb.
    Map<String, Object> above = folder.length() == 1 ? null : attributes(parent);
    boolean sameDisk = above != null && Objects.equals(above.get("dev"), before.get("dev"));
    Habit inherited = sameDisk ? habitOf(parent) : Habit.UNKNOWN;
    Habit found = inherited == Habit.IGNORES ? inherited : tryEntries(folder);
    // An entry that comes or goes meanwhile gives a wrong answer.
    if (found == Habit.UNKNOWN || (found != inherited && !before.equals(attributes(folder)))) {
      return inherited == Habit.UNKNOWN && isUsualLinuxDisk(folder) ? Habit.KEEPS : inherited;
    }
    if (found == Habit.IGNORES && ignoring.size() < MAX_REMEMBERED) {
      ignoring.add(folder);
    }
    return found;
  }

  private static Habit tryEntries(String folder) {
    String twin = null;
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(PathText.toPath(folder))) {
      for (Path entry : entries) {
        String name = PathText.of(entry.getFileName());
        if (name.equals(twin)) {
          return Habit.KEEPS; // Both spellings are listed, so they are two entries.
        }
        String other = inOtherCase(name);
        if (twin == null && !other.equals(name)) {
          if (exists(folder, other)) {
            twin = other;
          } else if (exists(folder, name)) {
            return Habit.KEEPS;
          }
        }
      }
    } catch (IOException | DirectoryIteratorException unlistable) {
      return Habit.UNKNOWN;
    }
    return twin == null ? Habit.UNKNOWN : Habit.IGNORES;
  }

  private static String inOtherCase(String name) {
    char[] letters = name.toCharArray();
    for (int i = 0; i < letters.length; i++) {
      if (letters[i] < 0x80 && Character.isLetter(letters[i])) {
        letters[i] = (char) (letters[i] ^ ('a' ^ 'A'));
      }
    }
    return new String(letters);
  }

  private static boolean exists(String folder, String name) {
    return Files.exists(PathText.toPath(PathText.child(folder, name)), LinkOption.NOFOLLOW_LINKS);
  }

  private static boolean isUsualLinuxDisk(String folder) {
    try {
      return Set.of(
              "ext2",
              "ext3",
              "ext4",
              "xfs",
              "btrfs",
              "f2fs",
              "tmpfs",
              "devtmpfs",
              "overlay",
              "proc",
              "sysfs")
          .contains(Files.getFileStore(PathText.toPath(folder)).type());
    } catch (IOException unknown) {
      return false;
    }
  }

  private static @Nullable Map<String, Object> attributes(String folder) {
    try {
      return Files.readAttributes(PathText.toPath(folder), "unix:dev,ino,ctime");
    } catch (IOException | UnsupportedOperationException absent) {
      return null;
    }
  }
}
