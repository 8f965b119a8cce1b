package dev.fence.journal;

import static java.util.Objects.requireNonNull;

import dev.fence.spi.ChangeObserver.FileChange;
import dev.fence.spi.ChangeObserver.Operation;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Saves what a change is about to destroy, once between two marks. A file that is written is
 * copied, one that loses a name is held by a link, and one that moves needs neither. Not
 * thread-safe.
 */
final class Recorder {
  /** A change between its two halves. */
  static final class Pending {
    final FileChange change;
    final List<String> paths = new ArrayList<>();
    private @Nullable Status dropped;
    private boolean keptNow;
    private boolean creates;

    Pending(FileChange change) {
      this.change = change;
    }

    boolean covers(String path) {
      String destination = change.destination();
      return PathText.isWithin(path, change.path())
          || (destination != null && PathText.isWithin(path, destination));
    }
  }

  private static final Log LOG = Log.of(Recorder.class);

  private final Ledger ledger;

  // What needs no saving again before the next mark.
  private Set<String> named = new HashSet<>();
  private Set<FileId> altered = new HashSet<>();
  private Set<FileId> copied = new HashSet<>();
  private Set<FileId> fresh = new HashSet<>();

  /** The last copy of each file that was open at a mark. */
  private final Map<FileId, Entry.Copy> copiesOfOpenFiles = new HashMap<>();

  /** Files that were given a name in an untracked folder, through which writes go unheard. */
  private final Map<FileId, String> exposed = new HashMap<>();

  Recorder(Ledger ledger) {
    this.ledger = ledger;
  }

  void before(Pending pending) throws IOException {
    FileChange change = pending.change;
    String path = change.path();
    Operation operation = change.operation();
    Status now = operation == Operation.LINK && !ledger.isTracked(path) ? null : ledger.look(path);
    switch (operation) {
      case CREATE -> {
        pending.creates = now == null;
        if (pending.creates) {
          changeName(path, null, pending);
        }
      }
      case WRITE, METADATA -> {
        if (now != null && (now.isFile() || operation == Operation.METADATA)) {
          pending.paths.add(path);
          alter(path, now, operation == Operation.WRITE);
        }
      }
      case REMOVE -> {
        if (now != null) {
          changeName(path, now, pending);
          drop(path, now, pending);
        }
      }
      case LINK -> link(path, now, requireNonNull(change.destination()), pending);
      case RENAME, EXCHANGE -> {
        if (now != null) {
          rename(path, requireNonNull(change.destination()), pending);
        }
      }
    }
    ledger.requireRoom(0);
    ledger.log.flush();
  }

  void after(Pending pending, boolean succeeded) {
    try {
      complete(pending, succeeded);
    } catch (IOException e) {
      LOG.debug("A change was not followed up, which costs at most a copy", e);
    }
  }

  private void complete(Pending pending, boolean succeeded) throws IOException {
    Status dropped = pending.dropped;
    if (!succeeded) {
      if (dropped != null && pending.keptNow) {
        ledger.disk.remove(ledger.keptPath(dropped.id()));
      }
    } else if (pending.creates) {
      Status made = ledger.look(pending.change.path());
      if (made != null && !made.isFolder() && made.links() == 1) {
        fresh.add(made.id());
      }
    } else if (dropped != null && dropped.links() == 1 && !pending.keptNow) {
      copiesOfOpenFiles.remove(dropped.id());
      exposed.remove(dropped.id());
      if (!fresh.remove(dropped.id())) {
        ledger.add(new Entry.Retired(dropped.id()));
        ledger.log.flush();
      }
    }
  }

  private void link(String from, @Nullable Status source, String to, Pending pending)
      throws IOException {
    if (ledger.isTracked(to)) {
      if (ledger.look(to) != null) {
        return;
      }
      changeName(to, null, pending);
    }
    if (source != null && !source.isFolder()) {
      name(from, source);
      pending.paths.add(from);
      if (!ledger.isTracked(to)) {
        alter(from, source, true);
        exposed.put(source.id(), from);
      }
    }
  }

  private void rename(String from, String to, Pending pending) throws IOException {
    if (from.equals(to)) {
      return;
    }
    for (String folder : ledger.header.folders()) {
      String above = PathText.parent(folder);
      if (!ledger.isTracked(above)
          && (PathText.isWithin(above, from) || PathText.isWithin(above, to))) {
        throw new IOException("it would move a tracked folder out of sight");
      }
    }
    boolean exchange = pending.change.operation() == Operation.EXCHANGE;
    Status source = ledger.look(from);
    Status replaced = ledger.isTracked(to) ? ledger.look(to) : null;
    if (source != null && replaced != null && source.id().equals(replaced.id())) {
      return; // Two names of one file: the kernel does nothing.
    }
    if (!exchange && replaced != null) {
      changeName(to, replaced, pending);
      drop(to, replaced, pending);
    }
    move(from, to, pending);
    if (exchange) {
      move(to, from, pending);
    }
  }

  private void move(String from, String to, Pending pending) throws IOException {
    ledger.walk(
        from,
        (path, status) -> {
          String arrival = to + path.substring(from.length());
          boolean stays = ledger.isTracked(arrival);
          if (stays) {
            changeName(arrival, ledger.look(arrival), pending);
          }
          // An undo sends back what came from an untracked folder, lest it destroy the only copy.
          if (stays || ledger.isTracked(path)) {
            changeName(path, status, pending);
          }
          if (ledger.isTracked(path) && !stays) {
            alter(path, status, true);
          } else if (!status.lasting()) {
            copy(path, status);
          }
          return true;
        });
  }

  private void changeName(String path, @Nullable Status now, Pending pending) throws IOException {
    String parent = PathText.parent(path);
    if (!named.contains(parent) && ledger.isTracked(parent)) {
      name(parent, ledger.look(parent));
    }
    name(path, now);
    pending.paths.add(path);
  }

  private void name(String path, @Nullable Status now) throws IOException {
    for (Entry.Settled left : ledger.touch(path, now)) {
      if (!Stamps.isUntouched(left.status(), now, true)) {
        ledger.add(new Entry.Foreign(left.path()));
      }
    }
    if (!named.contains(path)) {
      ledger.add(new Entry.Name(path, now == null ? null : ledger.describe(path, now)));
      named.add(path);
    }
  }

  private void alter(String path, Status now, boolean contents) throws IOException {
    name(path, now);
    if (now.isFolder() || fresh.contains(now.id())) {
      return;
    }
    if (!altered.contains(now.id())) {
      ledger.add(new Entry.Altered(ledger.describe(path, now)));
      altered.add(now.id());
    }
    if (contents || !now.lasting()) {
      copy(path, now);
    }
  }

  private void drop(String path, Status now, Pending pending) throws IOException {
    if (now.isFolder()) {
      return;
    }
    pending.dropped = now;
    if (fresh.contains(now.id()) || (now.links() == 1 && copied.contains(now.id()))) {
      return;
    }
    int entries = ledger.history.earlier.size();
    if (ledger.keep(path, now)) {
      pending.keptNow = ledger.history.earlier.size() > entries;
    } else {
      copy(path, now);
    }
  }

  private void copy(String path, Status now) throws IOException {
    if (now.isFile() && !fresh.contains(now.id()) && !copied.contains(now.id())) {
      ledger.requireRoom(now.size());
      ledger.log.flush();
      ledger.add(ledger.copy(path, now));
      copied.add(now.id());
    }
  }

  /** Notes how commands left the paths that they are done with. */
  void settle(Collection<Pending> underWay) throws IOException {
    for (String path : List.copyOf(ledger.history.unsettled)) {
      if (underWay.stream().anyMatch(pending -> pending.covers(path))) {
        continue;
      }
      Status now = ledger.look(path);
      if (now != null && now.isFile()) {
        if (exposed.replace(now.id(), path) != null
            || (now.links() > 1 && !underWay.isEmpty())
            || ledger.disk.mayBeOpenForWriting(path)) {
          continue;
        }
        // It may have been written, and closed, since the first look.
        now = ledger.look(path);
      }
      ledger.add(new Entry.Settled(path, now));
    }
  }

  /** Starts afresh: whatever changes from now on is saved again. */
  void forget() {
    // New sets, since clearing one takes as long as it once was large.
    named = new HashSet<>();
    altered = new HashSet<>();
    copied = new HashSet<>();
    fresh = new HashSet<>();
  }

  /** Saves the files that can change with no further call. */
  void saveOpenFiles() throws IOException {
    Set<String> open = new HashSet<>(ledger.history.unsettled);
    open.addAll(exposed.values());
    for (String path : open) {
      Status now = ledger.look(path);
      if (now != null && now.isFile()) {
        reuseCopy(path, now);
        int entries = ledger.history.earlier.size();
        alter(path, now, true);
        for (Entry entry : ledger.history.earlier.subList(entries, ledger.history.earlier.size())) {
          if (entry instanceof Entry.Copy copy) {
            copiesOfOpenFiles.put(now.id(), copy);
          }
        }
      }
    }
    ledger.log.flush();
  }

  /** An idle server's database would otherwise fill the journal, one copy for each command. */
  private void reuseCopy(String path, Status now) throws IOException {
    Entry.Copy last = copiesOfOpenFiles.get(now.id());
    if (last != null
        && last.size() == now.size()
        && !copied.contains(now.id())
        && ledger.disk.status(ledger.pathOf(last.blob())) != null
        && ledger.haveSameContents(path, ledger.pathOf(last.blob()))) {
      ledger.add(last);
      copied.add(now.id());
    }
  }
}
