package dev.fence.journal;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.text.PathText;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tracks changes where nothing announces them. The tree is cloned once, and is compared with that
 * clone before and after each command. The differences become the entries that {@link Recorder}
 * would have written. Not thread-safe.
 */
final class Snapshot {
  private final Ledger ledger;

  Snapshot(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Records what commands have changed, if any ran, and brings the clone up to date. */
  void watch() throws IOException {
    Map<String, Status> tree = scan();
    Set<String> changed = compare(tree);
    Map<String, String> clones = ledger.history.baseline.isEmpty() ? cloneFolders(tree) : Map.of();
    for (String path : changed) {
      Status now = tree.get(path);
      String blob = now != null && now.isFile() ? contents(path, now, clones) : "";
      ledger.add(new Entry.Baseline(path, now == null ? null : ledger.describe(path, now), blob));
    }
    ledger.add(new Entry.Watching(true));
    ledger.log.flush();
  }

  /** Records what commands have changed, now that none runs. It copies nothing. */
  void stopWatching() throws IOException {
    if (ledger.history.watching) {
      compare(scan());
      ledger.add(new Entry.Watching(false));
    }
  }

  private Set<String> compare(Map<String, Status> tree) {
    History history = ledger.history;
    Set<String> changed = new TreeSet<>();
    history.baseline.keySet().stream().filter(p -> !tree.containsKey(p)).forEach(changed::add);
    tree.forEach(
        (path, now) -> {
          Entry.Baseline known = history.baseline.get(path);
          if (known == null || known.was() == null || !known.was().status().equals(now)) {
            changed.add(path);
          }
        });
    if (history.watching && !changed.isEmpty()) {
      ledger.add(new Entry.Scanned());
      withOtherNames(changed).forEach(path -> record(path, history.baseline.get(path)));
    }
    return changed;
  }

  /** Only names that are recorded together come back as one file. */
  private Set<String> withOtherNames(Set<String> changed) {
    Map<FileId, Set<String>> linked = new HashMap<>();
    for (Entry.Baseline known : ledger.history.baseline.values()) {
      Status was = known.was() == null ? null : known.was().status();
      if (was != null && !was.isFolder() && was.links() > 1) {
        linked.computeIfAbsent(was.id(), id -> new TreeSet<>()).add(known.path());
      }
    }
    Set<String> all = new TreeSet<>(changed);
    for (Set<String> names : linked.values()) {
      if (names.stream().anyMatch(changed::contains)) {
        all.addAll(names);
      }
    }
    return all;
  }

  private Map<String, Status> scan() throws IOException {
    Map<String, Status> tree = new HashMap<>();
    for (String folder : ledger.header.folders()) {
      ledger.walk(folder, (path, status) -> tree.put(path, status) == null);
    }
    return tree;
  }

  /** Returns, for each folder that was cloned in one go, the blob that is its clone. */
  private Map<String, String> cloneFolders(Map<String, Status> tree) throws IOException {
    Map<String, String> clones = new HashMap<>();
    Status journal = ledger.look(ledger.folder);
    for (String folder : ledger.header.folders()) {
      Status status = tree.get(folder);
      if (status != null
          && journal != null
          && status.id().device() == journal.id().device()
          && !PathText.isWithin(ledger.folder, folder)) {
        String blob = "tree-" + ledger.newBlob();
        ledger.disk.cloneFolder(folder, ledger.pathOf(blob));
        clones.put(folder, blob);
      }
    }
    return clones;
  }

  private void record(String path, Entry.@Nullable Baseline known) {
    Saved was = known == null ? null : known.was();
    for (Entry.Settled left : ledger.touch(path, null)) {
      if (!Stamps.isUntouched(left.status(), was == null ? null : was.status(), true)) {
        ledger.add(new Entry.Foreign(path));
      }
    }
    ledger.add(new Entry.Name(path, was));
    if (known != null && was != null && !was.status().isFolder()) {
      ledger.add(new Entry.Altered(was));
      if (was.status().isFile()) {
        ledger.add(new Entry.Copy(was.status().id(), known.blob(), 0));
      }
    }
  }

  private String contents(String path, Status now, Map<String, String> clones) throws IOException {
    for (Map.Entry<String, String> clone : clones.entrySet()) {
      if (PathText.isWithin(path, clone.getKey())) {
        String blob = clone.getValue() + path.substring(clone.getKey().length());
        Status cloned = ledger.disk.status(ledger.pathOf(blob));
        if (cloned != null && cloned.isFile() && cloned.size() == now.size()) {
          return blob;
        }
      }
    }
    ledger.requireRoom(now.size());
    return ledger.copy(path, now).blob();
  }
}
