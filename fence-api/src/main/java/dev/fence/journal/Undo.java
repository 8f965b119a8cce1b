package dev.fence.journal;

import static java.util.Objects.requireNonNull;

import dev.fence.journal.Entry.Saved;
import dev.fence.spi.Disk;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.text.PathText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Makes the touched paths what they were. Each step looks at what is there and mends that, and
 * nothing needed is removed before the journal holds it, so an undo that was killed is run again.
 */
final class Undo {
  private interface Step {
    void take() throws IOException;
  }

  private final Ledger ledger;
  private final Disk disk;
  private final Past past;
  private final List<Past.Item> items = new ArrayList<>();

  /** For each file, a path that leads to it and will go on doing so. */
  private final Map<FileId, String> sources = new HashMap<>();

  private final Map<FileId, String> copies = new HashMap<>();
  private final Map<FileId, FileId> replaced = new HashMap<>();
  private final Set<FileId> secured = new HashSet<>();
  private final Set<FileId> mended = new HashSet<>();

  Undo(Ledger ledger, Past past) {
    this.ledger = ledger;
    this.disk = ledger.disk;
    this.past = past;
  }

  /** Finds all that has to come back, changing no tracked file. Returns the paths that cannot. */
  SortedSet<String> prepare() throws IOException {
    SortedSet<String> lost = new TreeSet<>();
    Set<String> returning = new HashSet<>();
    for (Past.Item item : past.items.values()) {
      if (!ledger.isTracked(item.path())) {
        if (!canReturn(item, returning)) {
          continue;
        }
        returning.add(item.path());
      }
      if (item.was() == null || item.was().status().isFolder() || secure(item.was().status())) {
        items.add(item);
      } else if (ledger.isTracked(item.path())) {
        lost.add(item.path());
      }
    }
    findOtherNames();
    return lost;
  }

  /** What was moved in from an untracked folder goes back only if its place is still free. */
  private boolean canReturn(Past.Item item, Set<String> returning) throws IOException {
    String parent = PathText.parent(item.path());
    if (item.was() == null || item.now() != null) {
      return false;
    }
    Status folder = ledger.look(parent);
    // What came from a shared temp folder, which is sticky, was the command's own.
    return returning.contains(parent)
        || (folder != null && folder.isFolder() && (folder.mode() & 01000) == 0);
  }

  private boolean secure(Status file) throws IOException {
    FileId id = file.id();
    secured.add(id);
    if (sources.containsKey(id) || copies.containsKey(id)) {
      return true;
    }
    String source = past.keptLinkTo(id);
    String copy = file.isFile() ? past.copyOf(id) : null;
    List<Past.Item> holders = past.holdersOf(file);
    for (Past.Item holder : holders) {
      if (source == null && holder.stays()) {
        source = holder.path();
      }
    }
    if (source == null && !holders.isEmpty()) {
      String holder = holders.get(0).path();
      if (ledger.keep(holder, file)) {
        source = ledger.keptPath(id);
      } else if (copy == null && file.isFile()) {
        Entry.Copy made = ledger.copy(holder, file);
        ledger.add(made);
        ledger.log.flush();
        copy = ledger.pathOf(made.blob());
      }
    }
    if (source != null) {
      sources.put(id, source);
    }
    if (copy != null) {
      copies.put(id, copy);
    }
    return source != null || copy != null || !file.isFile();
  }

  /**
   * A journal on another file system holds copies, which would come back as separate files. Only if
   * such a file had more names than are known is the tree searched for them.
   */
  private void findOtherNames() throws IOException {
    Map<FileId, Integer> unknownNames = new HashMap<>();
    for (Past.Item item : items) {
      Status was = item.was() == null ? null : item.was().status();
      if (was != null && !was.isFolder() && was.lasting() && !sources.containsKey(was.id())) {
        unknownNames.merge(was.id(), was.links() - 1, (left, all) -> left - 1);
      }
    }
    unknownNames.values().removeIf(count -> count <= 0);
    for (String folder : ledger.header.folders()) {
      ledger.walk(
          folder,
          (path, status) -> {
            if (!past.items.containsKey(path) && unknownNames.remove(status.id()) != null) {
              sources.put(status.id(), path);
            }
            return !unknownNames.isEmpty();
          });
    }
  }

  /** Restores everything. Returns the ids of the files that were made anew. */
  Map<FileId, FileId> run() throws IOException {
    ledger.add(new Entry.Undoing());
    for (int i = items.size() - 1; i >= 0; i--) {
      Past.Item item = items.get(i);
      if (item.now() != null && !item.stays()) {
        change(item.path(), () -> remove(item.path()));
      }
    }
    for (Past.Item item : items) {
      Saved was = item.was();
      if (was != null) {
        change(item.path(), () -> restore(item.path(), was));
      }
    }
    // Last, since every entry that came or went has moved its folder's time.
    for (int i = items.size() - 1; i >= 0; i--) {
      Past.Item item = items.get(i);
      Saved was = item.was();
      if (was != null && was.status().isFolder()) {
        change(item.path(), () -> restoreMetadata(item.path(), was));
      }
    }
    return replaced;
  }

  /** Logs around a step, so that after a crash the step is not taken for an edit from outside. */
  private void change(String path, Step step) throws IOException {
    List<String> names = new ArrayList<>(List.of(path));
    for (Entry.Settled left : ledger.touch(path, ledger.look(path))) {
      if (!left.path().equals(path)) {
        names.add(left.path());
      }
    }
    ledger.flushIfPossible();
    step.take();
    for (String name : names) {
      ledger.add(new Entry.Settled(name, ledger.look(name)));
    }
  }

  private void remove(String path) throws IOException {
    Status status = ledger.look(path);
    if (status != null && status.links() == 1 && secured.contains(status.id())) {
      // Its own copy may get its number, and must not pass for it if this undo is cut off.
      ledger.add(new Entry.Retired(status.id()));
      ledger.flushIfPossible();
    }
    // A folder still holds something here only if the undo is forced.
    JournalFolder.removeAll(disk, path);
  }

  private void restore(String path, Saved was) throws IOException {
    Status file = was.status();
    boolean absent = ledger.look(path) == null;
    if (absent) {
      makeParents(path);
    }
    if (file.isFolder()) {
      if (absent) {
        disk.create(path, file);
      }
      return;
    }
    String copy = copies.get(file.id());
    if (absent && !linkBack(path, file, copy)) {
      if (copy != null) {
        disk.copy(copy, path);
      } else {
        disk.create(path, file);
      }
      sources.put(file.id(), path);
      if (file.lasting()) {
        replaced.put(file.id(), requireNonNull(ledger.look(path)).id());
      }
      mended.add(file.id());
      restoreMetadata(path, was);
    } else if (past.wasAltered(file) && mended.add(file.id())) {
      // In place, so that every other name of the file gets its contents back too.
      if (copy != null && !ledger.haveSameContents(copy, path)) {
        disk.copy(copy, path);
      }
      restoreMetadata(path, was);
    }
  }

  /** Gives a file its name again. Returns false if it has to be made anew. */
  private boolean linkBack(String path, Status file, @Nullable String copy) throws IOException {
    String source = sources.get(file.id());
    if (source == null) {
      return false;
    }
    try {
      // A name that was restored earlier must not seem edited once its file changes through this.
      ledger.touch(path, ledger.look(source));
      ledger.flushIfPossible();
      disk.link(source, path);
      return true;
    } catch (IOException e) {
      if (copy == null && file.isFile()) {
        throw e;
      }
      return false;
    }
  }

  /** A folder is missing here if the undo is forced, or if it is above the tracked one. */
  private void makeParents(String path) throws IOException {
    String parent = PathText.parent(path);
    Status status = ledger.look(parent);
    if (status == null || (!status.isFolder() && ledger.isTracked(parent))) {
      makeParents(parent);
      if (status != null) {
        disk.remove(parent);
      }
      Status above = requireNonNull(ledger.look(PathText.parent(parent)));
      disk.create(parent, above);
      disk.setPermissions(parent, above.permissions());
    }
  }

  private void restoreMetadata(String path, Saved was) throws IOException {
    Status wanted = was.status();
    Status now = requireNonNull(ledger.look(path));
    boolean otherOwner = now.owner() != wanted.owner() || now.group() != wanted.group();
    if (otherOwner) {
      ifPermitted(() -> disk.setOwner(path, wanted.owner(), wanted.group()));
    }
    Map<String, String> attributes = ledger.describe(path, now).attributes();
    Set<String> names = new HashSet<>(attributes.keySet());
    names.addAll(was.attributes().keySet());
    for (String name : names) {
      String value = was.attributes().get(name);
      if (value == null || !value.equals(attributes.get(name))) {
        Step set = () -> disk.setAttribute(path, name, value);
        if (name.startsWith("user.")) {
          set.take();
        } else {
          ifPermitted(set);
        }
      }
    }
    if (now.modified() != wanted.modified()) {
      ifPermitted(() -> disk.setModified(path, wanted.modified()));
    }
    // A new owner or access list changes the mode too.
    if (!wanted.isSymlink() && requireNonNull(ledger.look(path)).mode() != wanted.mode()) {
      disk.setPermissions(path, wanted.permissions());
    }
  }

  /** Only root gives files away, and only its owner sets the time of a file that a group writes. */
  private static void ifPermitted(Step step) throws IOException {
    try {
      step.take();
    } catch (Disk.NotPermittedException notOurs) {
      // The contents, which matter most, are back.
    }
  }
}
