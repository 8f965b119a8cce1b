package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the entries of a journal add up to. It touches no file, and is the same after a replay. */
final class History {
  final List<Entry.Earlier> earlier = new ArrayList<>();
  final Set<String> unsettled = new HashSet<>();
  final Map<String, Entry.Settled> settled = new HashMap<>();
  final Map<String, Entry.Baseline> baseline = new HashMap<>();

  /** The position to which each undo went back. */
  final List<Integer> rewinds = new ArrayList<>();

  private final Map<FileId, Set<String>> linkedNames = new HashMap<>();
  private final Map<FileId, Integer> retirements = new HashMap<>();
  private final Map<FileId, FileId> physicalIds = new HashMap<>();
  boolean watching;
  boolean undoing;

  void apply(Entry entry) {
    if (entry instanceof Entry.Earlier saved) {
      earlier.add(saved);
    } else if (entry instanceof Entry.Touched touched) {
      unsettled.add(touched.path());
      settled.remove(touched.path());
    } else if (entry instanceof Entry.Settled left) {
      unsettled.remove(left.path());
      settled.put(left.path(), left);
      Status status = left.status();
      if (status != null && !status.isFolder() && status.links() > 1) {
        linkedNames.computeIfAbsent(status.id(), id -> new HashSet<>()).add(left.path());
      }
    } else if (entry instanceof Entry.Retired retired) {
      FileId physical = physicalIds.getOrDefault(retired.id(), retired.id());
      physicalIds.put(successor(physical, retirements.merge(physical, 1, Integer::sum)), physical);
    } else if (entry instanceof Entry.Baseline known) {
      if (known.was() == null) {
        baseline.remove(known.path());
      } else {
        baseline.put(known.path(), known);
      }
    } else if (entry instanceof Entry.Watching change) {
      watching = change.on();
    } else if (entry instanceof Entry.Undoing) {
      undoing = true;
    } else if (entry instanceof Entry.Rewound rewound) {
      undoing = false;
      rewinds.add(rewound.position());
      dropFrom(rewound.position());
      if (!rewound.replaced().isEmpty()) {
        earlier.replaceAll(saved -> renumbered(saved, rewound.replaced()));
      }
    }
  }

  /** An edit from outside that came before the first change to its path is still in the tree. */
  private void dropFrom(int position) {
    List<Entry.Earlier> undone = earlier.subList(position, earlier.size());
    List<Entry.Earlier> edits = new ArrayList<>();
    Set<String> named = new HashSet<>();
    for (Entry.Earlier entry : undone) {
      if (entry instanceof Entry.Name name) {
        named.add(name.path());
      } else if (entry instanceof Entry.Foreign edit && !named.contains(edit.path())) {
        edits.add(edit);
      }
    }
    undone.clear();
    earlier.addAll(edits);
  }

  /** File systems hand out a freed inode number at once, often within one tick of their clock. */
  Status distinguish(Status status) {
    Integer count = retirements.get(status.id());
    return count == null ? status : status.withId(successor(status.id(), count));
  }

  private static FileId successor(FileId physical, int count) {
    return new FileId(physical.device(), physical.inode(), -physical.born() - count);
  }

  /** Returns the settled paths that lead to a file with several names, and forgets them. */
  List<String> takeSettledNames(FileId id) {
    List<String> names = new ArrayList<>();
    for (String path : linkedNames.getOrDefault(id, Set.of())) {
      Entry.Settled left = settled.get(path);
      if (left != null && left.status() != null && left.status().id().equals(id)) {
        names.add(path);
      }
    }
    linkedNames.remove(id);
    return names;
  }

  static Entry.Earlier renumbered(Entry.Earlier entry, Map<FileId, FileId> ids) {
    if (entry instanceof Entry.Name name && name.was() != null) {
      return new Entry.Name(name.path(), renumbered(name.was(), ids));
    } else if (entry instanceof Entry.Altered altered) {
      return new Entry.Altered(renumbered(altered.was(), ids));
    } else if (entry instanceof Entry.Copy copy) {
      return new Entry.Copy(ids.getOrDefault(copy.id(), copy.id()), copy.blob(), copy.size());
    }
    return entry;
  }

  private static Saved renumbered(Saved saved, Map<FileId, FileId> ids) {
    @Nullable FileId id = ids.get(saved.status().id());
    return id == null ? saved : new Saved(saved.status().withId(id), saved.attributes());
  }
}
