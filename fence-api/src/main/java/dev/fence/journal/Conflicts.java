package dev.fence.journal;

import dev.fence.spi.Disk.Status;
import dev.fence.text.PathText;
import java.io.IOException;
import java.util.SortedSet;
import java.util.TreeSet;

/** Finds the paths at which an undo would destroy something that no command did. */
final class Conflicts {
  /**
   * What counts as a change from outside.
   *
   * @param strict whether a new change time alone does
   * @param crashNanos when the commands had surely stopped, if their JVM was killed
   */
  record Standard(boolean strict, long crashNanos) {
    static final Standard LIVE = new Standard(true, Long.MAX_VALUE);
  }

  private Conflicts() {}

  static SortedSet<String> find(Ledger ledger, Past past, Standard standard) throws IOException {
    SortedSet<String> found = new TreeSet<>();
    for (Past.Item item : past.items.values()) {
      String path = item.path();
      if (!ledger.isTracked(path)) {
        continue;
      }
      if (past.foreign.contains(path) || !isAsLeft(ledger.history, item, standard)) {
        found.add(path);
      }
      if (item.now() != null && item.now().isFolder() && !item.stays()) {
        for (String name : ledger.disk.list(path)) {
          if (!past.items.containsKey(PathText.child(path, name))) {
            found.add(PathText.child(path, name));
          }
        }
      }
      String parent = PathText.parent(path);
      if (item.was() != null && item.now() == null && !past.items.containsKey(parent)) {
        Status folder = ledger.look(parent);
        if (folder == null ? ledger.isTracked(parent) : !folder.isFolder()) {
          found.add(parent);
        }
      }
    }
    return found;
  }

  private static boolean isAsLeft(History history, Past.Item item, Standard standard) {
    Entry.Settled left = history.settled.get(item.path());
    Status now = item.now();
    if (left != null) {
      return Stamps.isUntouched(left.status(), now, standard.strict() && !history.undoing);
    }
    return now == null || now.isFolder() || now.changed() <= standard.crashNanos();
  }
}
