package dev.fence.journal;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence.spi.Disk;
import dev.fence.task.Cleanup;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The folder of one journal, locked. The kernel gives up the lock if the JVM is killed. */
final class JournalFolder implements AutoCloseable {
  /**
   * A process loses its lock when it closes any descriptor of the file, so it must not ask twice.
   */
  private static final Set<String> LOCKED = ConcurrentHashMap.newKeySet();

  final String path;
  private final FileChannel lock;

  private JournalFolder(String path, FileChannel lock) {
    this.path = path;
    this.lock = lock;
  }

  /** Returns null if the journal is in use. */
  static @Nullable JournalFolder lock(String path) throws IOException {
    if (!LOCKED.add(path)) {
      return null;
    }
    FileChannel channel = null;
    JournalFolder locked = null;
    try {
      channel = FileChannel.open(PathText.toPath(path).resolve("lock"), CREATE, WRITE);
      locked = channel.tryLock() == null ? null : new JournalFolder(path, channel);
      return locked;
    } finally {
      if (locked == null) {
        if (channel != null) {
          Cleanup.quietly(channel);
        }
        LOCKED.remove(path);
      }
    }
  }

  static Path logOf(String folder) {
    return PathText.toPath(folder).resolve("log");
  }

  /** Removes the journal, its log first, so that half of one is never taken for a whole. */
  void delete(Disk disk) throws IOException {
    Files.deleteIfExists(logOf(path));
    removeAll(new OwnerDisk(disk, List.of(path)), path);
  }

  /** Removes a path and all below it. */
  static void removeAll(Disk disk, String path) throws IOException {
    Disk.Status status = disk.status(path);
    if (status == null) {
      return;
    }
    if (status.isFolder()) {
      for (String name : disk.list(path)) {
        removeAll(disk, PathText.child(path, name));
      }
    }
    disk.remove(path);
  }

  @Override
  public void close() {
    Cleanup.quietly(lock);
    LOCKED.remove(path);
  }
}
