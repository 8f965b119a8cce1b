package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The paths that commands have touched since a position, as they were then and as they are now. */
final class Past {
  /** One path. Null stands for nothing there. */
  record Item(String path, @Nullable Saved was, @Nullable Status now) {
    /** Returns whether the path still leads to the same file, or still to a folder. */
    boolean stays() {
      return was != null
          && now != null
          && was.status().type() == now.type()
          && was.status().target().equals(now.target())
          && (now.isFolder() || isSameFile(was.status().id(), now.id()));
    }
  }

  /** A folder comes before all that it holds. */
  final NavigableMap<String, Item> items = new TreeMap<>();

  /** The paths that were changed from outside between two changes by commands. */
  final Set<String> foreign = new HashSet<>();

  private final Ledger ledger;
  private final Map<FileId, Saved> altered = new HashMap<>();
  private final Map<FileId, String> copies = new HashMap<>();
  private final Map<Long, List<Item>> byInode = new HashMap<>();

  Past(Ledger ledger, int position) throws IOException {
    this.ledger = ledger;
    Map<String, Entry.Name> names = new HashMap<>();
    List<Entry.Earlier> earlier = ledger.history.earlier;
    for (Entry entry : Scans.tellFilesApart(earlier.subList(position, earlier.size()))) {
      if (entry instanceof Entry.Name name) {
        names.putIfAbsent(name.path(), name);
      } else if (entry instanceof Entry.Altered change) {
        altered.putIfAbsent(change.was().status().id(), change.was());
      } else if (entry instanceof Entry.Copy copy) {
        copies.putIfAbsent(copy.id(), ledger.pathOf(copy.blob()));
      } else if (entry instanceof Entry.Foreign edit && names.containsKey(edit.path())) {
        foreign.add(edit.path());
      }
    }
    for (Entry.Name name : names.values()) {
      add(name.path(), name.was());
    }
  }

  private void add(String path, @Nullable Saved named) throws IOException {
    // A name may have been recorded after its file was changed through another one.
    Saved was =
        named == null || named.status().isFolder()
            ? named
            : altered.getOrDefault(named.status().id(), named);
    Status now = ledger.look(path);
    Item item = new Item(path, was, now);
    if (now != null && !now.isFolder()) {
      byInode.computeIfAbsent(now.id().inode(), inode -> new ArrayList<>()).add(item);
    }
    if (!isOnlyChangedFromOutside(item)) {
      items.put(path, item);
    }
  }

  /** A lock file that came and went, or a file opened and never written, is the user's again. */
  private boolean isOnlyChangedFromOutside(Item item) {
    Entry.Settled left = ledger.history.settled.get(item.path());
    Status was = item.was() == null ? null : item.was().status();
    if (left == null
        || ledger.history.undoing
        || Stamps.isUntouched(left.status(), item.now(), true)) {
      return false;
    }
    return was == null ? left.status() == null : !was.isFolder() && was.equals(left.status());
  }

  /** Device numbers can change when the machine restarts. */
  private static boolean isSameFile(FileId then, FileId now) {
    return then.equals(now)
        || (then.born() > 0 && then.born() == now.born() && then.inode() == now.inode());
  }

  /** Returns whether a file may differ from what it was, wherever it is now. */
  boolean wasAltered(Status file) {
    return altered.containsKey(file.id()) || !file.lasting();
  }

  /** Returns the path of the copy of what a file held, if one was needed. */
  @Nullable String copyOf(FileId id) {
    return copies.get(id);
  }

  /** Returns the touched paths that lead to a file now. */
  List<Item> holdersOf(Status file) {
    return byInode.getOrDefault(file.id().inode(), List.of()).stream()
        .filter(
            item ->
                item.now() != null
                    && item.now().type() == file.type()
                    && item.now().target().equals(file.target())
                    && isSameFile(file.id(), item.now().id()))
        .toList();
  }

  /** Returns the journal's link to a file, if it has one. */
  @Nullable String keptLinkTo(FileId id) throws IOException {
    String link = ledger.keptPath(id);
    return ledger.disk.status(link) == null ? null : link;
  }

  /** Returns a path at which the earlier contents of a regular file can be read, if any can. */
  @Nullable String contentsOf(Status file) throws IOException {
    String copy = copyOf(file.id());
    if (copy != null) {
      return copy;
    }
    List<Item> holders = holdersOf(file);
    return holders.isEmpty() ? keptLinkTo(file.id()) : holders.get(0).path();
  }
}
