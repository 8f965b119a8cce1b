package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The files of one journal: its log, and the copies and links beside it. Recording and undoing both
 * work through this. Not thread-safe.
 */
final class Ledger {
  /** Saving something would take the journal past its limit. */
  static final class FullException extends IOException {
    private static final long serialVersionUID = 1L;

    FullException(long limit) {
      super("the journal would pass its limit of " + limit + " bytes");
    }
  }

  /** What is called for each path of a walk. */
  interface Visitor {
    /** Returns whether to go into a folder. */
    boolean visit(String path, Status status) throws IOException;
  }

  private static final Log LOG = Log.of(Ledger.class);
  private static final String COPY = "copy-";
  private static final String KEPT = "kept-";
  private static final int BLOCK = 64 << 10;

  final Entry.Header header;
  final History history;
  final Disk disk;
  final LogFile log;
  final String folder;
  private final long limit;
  private long copiedBytes;
  private long copies;

  Ledger(Entry.Header header, History history, Disk disk, LogFile log, String folder, long limit) {
    List<String> ours = new ArrayList<>(header.folders());
    ours.add(folder);
    this.header = header;
    this.history = history;
    this.disk = new OwnerDisk(disk, ours);
    this.log = log;
    this.folder = folder;
    this.limit = limit;
  }

  void add(Entry entry) {
    history.apply(entry);
    log.add(entry);
  }

  /** Writes what only sharpens a later recovery, so that a full disk stops no undo. */
  void flushIfPossible() {
    try {
      log.flush();
    } catch (IOException e) {
      LOG.debug("The journal could not be written", e);
    }
  }

  boolean isTracked(String path) {
    for (String tracked : header.folders()) {
      if (PathText.isWithin(path, tracked)) {
        return true;
      }
    }
    return false;
  }

  @Nullable Status look(String path) throws IOException {
    Status status = disk.status(path);
    return status == null ? null : history.distinguish(status);
  }

  Saved describe(String path, Status status) throws IOException {
    return new Saved(
        status, status.isFile() || status.isFolder() ? disk.attributes(path) : Map.of());
  }

  /** Visits a path and all below it, parents first. It leaves out the folder of journals. */
  void walk(String path, Visitor visitor) throws IOException {
    Status status = path.equals(PathText.parent(folder)) ? null : look(path);
    if (status != null && visitor.visit(path, status) && status.isFolder()) {
      for (String name : disk.list(path)) {
        walk(PathText.child(path, name), visitor);
      }
    }
  }

  /**
   * Notes that a path, and so every other name of its file, is about to change. Returns those that
   * were settled until now.
   */
  List<Entry.Settled> touch(String path, @Nullable Status now) {
    List<String> names = now == null ? new ArrayList<>() : history.takeSettledNames(now.id());
    names.add(path);
    List<Entry.Settled> were = new ArrayList<>();
    for (String name : names) {
      if (!history.unsettled.contains(name)) {
        Entry.Settled left = history.settled.get(name);
        if (left != null) {
          were.add(left);
        }
        add(new Entry.Touched(name));
      }
    }
    return were;
  }

  /** Notes how every touched path is now. */
  void settleAll() throws IOException {
    for (String path : List.copyOf(history.unsettled)) {
      add(new Entry.Settled(path, look(path)));
    }
  }

  void requireRoom(long bytes) throws FullException {
    if (bytes > limit - copiedBytes - log.size()) {
      throw new FullException(limit);
    }
  }

  String pathOf(String blob) {
    return PathText.child(folder, blob);
  }

  String keptPath(FileId id) {
    return pathOf(keptName(id));
  }

  private static String keptName(FileId id) {
    return KEPT + id.device() + "-" + id.inode() + "-" + id.born();
  }

  /** Returns a name that no blob has. */
  String newBlob() throws IOException {
    String blob;
    do {
      blob = COPY + log.size() + "-" + copies++;
    } while (disk.status(pathOf(blob)) != null);
    return blob;
  }

  /** Copies a regular file into the journal. Returns the entry for the caller to add. */
  Entry.Copy copy(String path, Status status) throws IOException {
    String blob = newBlob();
    try {
      disk.copy(path, pathOf(blob));
    } catch (IOException e) {
      if (disk.status(pathOf(blob)) != null) {
        disk.remove(pathOf(blob));
      }
      throw e;
    }
    copiedBytes += status.size();
    return new Entry.Copy(status.id(), blob, status.size());
  }

  /** Holds on to a file by a hard link. Returns false if that is not possible from where it is. */
  boolean keep(String path, Status status) {
    if (!status.lasting()) {
      return false;
    }
    try {
      disk.link(path, keptPath(status.id()));
    } catch (FileAlreadyExistsException keptAlready) {
      return true;
    } catch (IOException otherFileSystemOrOwner) {
      return false;
    }
    add(new Entry.Kept(status.id()));
    return true;
  }

  boolean haveSameContents(String one, String other) throws IOException {
    try (InputStream left = disk.read(one);
        InputStream right = disk.read(other)) {
      byte[] block;
      do {
        block = left.readNBytes(BLOCK);
        if (!Arrays.equals(block, right.readNBytes(BLOCK))) {
          return false;
        }
      } while (block.length > 0);
      return true;
    }
  }

  /** Removes the copies and links that no entry needs any more. */
  void sweep() throws IOException {
    Set<String> needed = new HashSet<>();
    copiedBytes = 0;
    for (Entry entry : history.earlier) {
      if (entry instanceof Entry.Copy copy && needed.add(copy.blob())) {
        copiedBytes += copy.size();
      } else if (entry instanceof Entry.Kept kept) {
        needed.add(keptName(kept.id()));
      }
    }
    history.baseline.values().forEach(known -> needed.add(known.blob()));
    for (String name : disk.list(folder)) {
      if ((name.startsWith(COPY) || name.startsWith(KEPT)) && !needed.contains(name)) {
        disk.remove(pathOf(name));
      }
    }
  }
}
