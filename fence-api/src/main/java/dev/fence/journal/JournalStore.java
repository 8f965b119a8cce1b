package dev.fence.journal;

import dev.fence.spi.Disk;
import dev.fence.spi.Disk.Status;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A folder of journals, which only this user may enter. Each is named by the time at which it began
 * and a hash of its working directory, so that finding and pruning them opens none.
 */
public final class JournalStore {
  private static final Log LOG = Log.of(JournalStore.class);
  private static final Pattern NAME = Pattern.compile("[0-9]{16}-[0-9a-f]{1,8}");
  private static final int KEPT_PER_DIRECTORY = 5;
  private static final Duration KEPT_FOR = Duration.ofDays(7);
  private static final int ATTEMPTS = 20;

  private final Disk disk;
  private final String path;
  private final Deque<String> made = new ArrayDeque<>();

  /** Takes a real path, which need not exist. */
  public JournalStore(Disk disk, String path) {
    this.disk = disk;
    this.path = path;
  }

  public String path() {
    return path;
  }

  Disk disk() {
    return disk;
  }

  /** Returns whether files of a folder can be held here by a link, as far as devices tell. */
  public boolean isBeside(String folder) {
    try {
      String existing = path;
      Status here = disk.status(existing);
      while (here == null) {
        existing = PathText.parent(existing);
        here = disk.status(existing);
      }
      Status there = disk.status(folder);
      return there != null && there.id().device() == here.id().device();
    } catch (IOException closedToUs) {
      return false;
    }
  }

  /** Makes the folder of a new journal. */
  JournalFolder create(String directory) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        makeFolders(path);
        long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        // The newest journal must sort last, even if the clock was set back.
        for (String name : names()) {
          micros = Math.max(micros, Long.parseLong(name.substring(0, 16)) + 1);
        }
        String folder = PathText.child(path, micros + suffix(directory));
        Files.createDirectory(PathText.toPath(folder));
        requirePrivate(folder);
        JournalFolder locked = JournalFolder.lock(folder);
        if (locked != null) {
          return locked;
        }
      } catch (NoSuchFileException | FileAlreadyExistsException raced) {
        // Another sandbox has just removed the empty store, or taken the name.
        if (attempt >= ATTEMPTS) {
          throw raced;
        }
      }
    }
  }

  /** Whoever can write a journal decides what an undo writes. */
  private void requirePrivate(String ours) throws IOException {
    Status store = disk.status(path);
    Status mine = disk.status(ours);
    if (store == null || mine == null || store.owner() != mine.owner()) {
      Files.delete(PathText.toPath(ours));
      throw new IOException("it belongs to another user");
    }
    if ((store.permissions() & 077) != 0) {
      disk.setPermissions(path, 0700);
    }
  }

  private void makeFolders(String folder) throws IOException {
    if (disk.status(folder) == null) {
      makeFolders(PathText.parent(folder));
      Files.createDirectory(
          PathText.toPath(folder),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      made.push(folder);
    }
  }

  private static String suffix(String directory) {
    return "-" + Integer.toHexString(directory.hashCode());
  }

  /** Returns the names of the journals, newest first. */
  private List<String> names() throws IOException {
    return disk.list(path).stream()
        .filter(NAME.asMatchPredicate())
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /** Returns the folders of the journals of one working directory, newest first. */
  List<String> journalsOf(String directory) throws IOException {
    List<String> found = new ArrayList<>();
    for (String name : disk.status(path) == null ? List.<String>of() : names()) {
      String folder = PathText.child(path, name);
      if (name.endsWith(suffix(directory))) {
        Entry.Header header = headerOf(folder);
        if (header != null && header.directory().equals(directory)) {
          found.add(folder);
        }
      }
    }
    return found;
  }

  private static Entry.@Nullable Header headerOf(String folder) throws IOException {
    List<Entry> first = new ArrayList<>();
    try (LogFile log = new LogFile(JournalFolder.logOf(folder))) {
      log.read(entry -> !first.add(entry));
    } catch (NoSuchFileException beingMadeOrRemoved) {
      return null;
    }
    return !first.isEmpty() && first.get(0) instanceof Entry.Header header ? header : null;
  }

  /** Removes the journals that are not in use, and are too old or have too many successors. */
  void prune() throws IOException {
    Map<String, Integer> counts = new HashMap<>();
    Instant oldest = Instant.now().minus(KEPT_FOR);
    for (String name : names()) {
      String folder = PathText.child(path, name);
      Status status = disk.status(folder);
      boolean surplus = counts.merge(name.substring(16), 1, Integer::sum) > KEPT_PER_DIRECTORY;
      if (status != null
          && (surplus || Instant.EPOCH.plusNanos(status.modified()).isBefore(oldest))) {
        try (JournalFolder unused = JournalFolder.lock(folder)) {
          if (unused != null) {
            unused.delete(disk);
          }
        } catch (IOException e) {
          LOG.debug("An old journal could not be removed", e);
        }
      }
    }
  }

  /** Removes the store if it is empty, and the folders that were made for it. */
  void tidy() {
    try {
      disk.remove(path);
      for (String folder : made) {
        if (!folder.equals(path)) {
          disk.remove(folder);
        }
      }
    } catch (IOException stillInUse) {
      // The last journal to go removes it.
    }
  }
}
