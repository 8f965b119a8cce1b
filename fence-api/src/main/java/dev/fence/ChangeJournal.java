package dev.fence;

import dev.fence.config.json.RecordWriter;
import dev.fence.journal.JournalStore;
import dev.fence.journal.StoredJournal;
import dev.fence.text.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The changes of a sandbox that has ended: one that {@linkplain Sandbox.Builder#keepJournal() kept
 * its journal}, or whose JVM was killed. {@code fence changes} is made of this. Not thread-safe.
 *
 * <pre>{@code
 * try (ChangeJournal journal = ChangeJournal.find(workspace, 0).orElseThrow()) {
 *   journal.rollback();
 * }
 * }</pre>
 */
public final class ChangeJournal implements AutoCloseable {
  /** People store these, so a component is never removed, renamed or retyped. */
  record Document(int formatVersion, List<Entry> changes) {}

  record Entry(String path, String relativePath, String kind, boolean folder) {}

  record DocumentWithDiffs(int formatVersion, List<EntryWithDiff> changes) {}

  record EntryWithDiff(
      String path, String relativePath, String kind, boolean folder, String diff) {}

  private final StoredJournal journal;

  private ChangeJournal(StoredJournal journal) {
    this.journal = journal;
  }

  /**
   * Opens a journal under {@code $XDG_STATE_HOME/fence}. The caller closes it.
   *
   * @param workingDirectory that of the sandbox
   * @param age 0 for the newest journal of that directory, 1 for the one before, and so on
   * @throws SandboxException if a sandbox with that directory still tracks changes
   */
  public static Optional<ChangeJournal> find(Path workingDirectory, int age) {
    return open(workingDirectory, age, null);
  }

  /** Opens a journal that was kept in a {@linkplain Sandbox.Builder#journalFolder folder}. */
  public static Optional<ChangeJournal> find(Path workingDirectory, int age, Path journalFolder) {
    return open(workingDirectory, age, journalFolder);
  }

  private static Optional<ChangeJournal> open(Path directory, int age, @Nullable Path folder) {
    if (age < 0) {
      throw Text.invalid("age", Integer.toString(age), "give 0 for the newest journal, or more");
    }
    JournalStore store = new JournalStore(Backends.disk(), ChangeTracker.storeIn(folder));
    return StoredJournal.open(store, ChangeTracker.real(directory), age).map(ChangeJournal::new);
  }

  /** Says how the paths that the commands touched differ from what they were. */
  public List<Change> changes() {
    return Change.of(journal.changes());
  }

  /** Returns the changes as JSON, whose {@code formatVersion} is 1. */
  public String toJson() {
    return RecordWriter.write(new Document(1, changes().stream().map(c -> entry(c)).toList()));
  }

  /** Returns {@link #toJson()} with the diff of each change. */
  public String toJsonWithDiffs() {
    return RecordWriter.write(
        new DocumentWithDiffs(1, changes().stream().map(c -> withDiff(entry(c), c)).toList()));
  }

  private static Entry entry(Change change) {
    return new Entry(
        change.difference().path(),
        change.difference().name(),
        change.kind().name().toLowerCase(Locale.ROOT),
        change.difference().isFolder());
  }

  private static EntryWithDiff withDiff(Entry entry, Change change) {
    return new EntryWithDiff(
        entry.path(), entry.relativePath(), entry.kind(), entry.folder(), change.diff());
  }

  /**
   * Undoes the changes as {@link Sandbox#rollback()} does, or completes an undo that was cut off.
   */
  public void rollback() {
    journal.undo(false);
  }

  /** Undoes the changes even where that destroys later ones from outside. */
  public void forceRollback() {
    journal.undo(true);
  }

  /** Lets others open the journal. It stays on disk. */
  @Override
  public void close() {
    journal.close();
  }
}
