package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk.FileId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Joins the scans of a {@link Snapshot}. A snapshot does not see a file go, so an id that comes up
 * in two scans may be that of two files: the host, or an undo, made one with a freed inode number.
 */
final class Scans {
  private Scans() {}

  /**
   * Returns entries in which no two files share an id. Of a scan, only what it says about paths
   * that it is the first to name is kept. Entries that are from no scan stay as they are.
   */
  static List<Entry.Earlier> tellFilesApart(List<Entry.Earlier> entries) {
    List<Entry.Earlier> joined = new ArrayList<>();
    Map<String, Entry.Name> firstNames = new HashMap<>();
    Map<String, FileId> files = new HashMap<>();
    Set<FileId> taken = new HashSet<>();
    Map<FileId, FileId> ids = null;
    for (Entry.Earlier entry : entries) {
      if (entry instanceof Entry.Scanned) {
        ids = new HashMap<>();
      } else if (ids == null) {
        joined.add(entry);
      } else if (entry instanceof Entry.Name name) {
        Saved was = name.was();
        // After a crash, a scan repeats the one whose entries were cut short.
        boolean first = firstNames.computeIfAbsent(name.path(), path -> name).equals(name);
        if (first && was != null && !was.status().isFolder()) {
          FileId id = was.status().id();
          FileId known = files.getOrDefault(name.path(), ids.get(id));
          FileId own = known == null ? take(id, taken) : known;
          ids.put(id, own);
          files.put(name.path(), own);
        }
        joined.add(History.renumbered(name, ids));
      } else if (concernsAny(entry, ids.keySet())) {
        joined.add(History.renumbered(entry, ids));
      }
    }
    return joined;
  }

  /** The first file keeps its id. A later one gets an id that no disk has, and is made anew. */
  private static FileId take(FileId id, Set<FileId> taken) {
    FileId own =
        taken.contains(id)
            ? new FileId(id.device(), id.inode(), Long.MIN_VALUE + taken.size())
            : id;
    taken.add(own);
    return own;
  }

  private static boolean concernsAny(Entry.Earlier entry, Set<FileId> ids) {
    if (entry instanceof Entry.Altered altered) {
      return ids.contains(altered.was().status().id());
    }
    return !(entry instanceof Entry.Copy copy) || ids.contains(copy.id());
  }
}
