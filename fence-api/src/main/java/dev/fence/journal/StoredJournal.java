package dev.fence.journal;

import dev.fence.SandboxException;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A journal whose sandbox was closed, or whose JVM was killed. Not thread-safe. */
public final class StoredJournal implements AutoCloseable {
  /** How long after its JVM's last sign of life a command may still have written. */
  private static final Duration AFTER_CRASH = Duration.ofSeconds(5);

  private final JournalFolder folder;
  private final Ledger ledger;
  private final Conflicts.Standard standard;

  private StoredJournal(JournalStore store, JournalFolder folder, boolean newest)
      throws IOException {
    this.folder = folder;
    History history = new History();
    List<Entry.Header> headers = new ArrayList<>();
    LogFile log = new LogFile(JournalFolder.logOf(folder.path));
    log.read(
        entry -> {
          history.apply(entry);
          return !(entry instanceof Entry.Header header) || headers.add(header);
        });
    ledger = new Ledger(headers.get(0), history, store.disk(), log, folder.path, Long.MAX_VALUE);
    long stopped = Duration.between(Instant.EPOCH, log.lastBeat().plus(AFTER_CRASH)).toNanos();
    // The undo of a later run gives new change times to the files that it puts back.
    standard = new Conflicts.Standard(newest, history.undoing ? Long.MAX_VALUE : stopped);
    new Snapshot(ledger).stopWatching();
  }

  /**
   * Opens a journal of a working directory.
   *
   * @param age 0 for the newest, 1 for the one before, and so on
   */
  public static Optional<StoredJournal> open(JournalStore store, String directory, int age) {
    try (Cleanup locks = new Cleanup()) {
      List<String> journals = store.journalsOf(directory);
      if (age >= journals.size()) {
        return Optional.empty();
      }
      String wanted = journals.get(age);
      for (String other : journals) {
        if (!other.equals(wanted)) {
          locks.add(lock(other));
        }
      }
      JournalFolder folder = lock(wanted);
      try {
        return Optional.of(new StoredJournal(store, folder, age == 0));
      } catch (IOException | RuntimeException e) {
        folder.close();
        throw e;
      }
    } catch (IOException e) {
      throw Rollback.failure(
          "Cannot read a journal in " + Text.quoted(store.path()),
          e,
          "Use the release that wrote it, or remove it");
    }
  }

  private static JournalFolder lock(String path) throws IOException {
    JournalFolder folder = JournalFolder.lock(path);
    if (folder == null) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "A tracked run or an undo is still going on in this folder. Wait for it, or stop it.");
    }
    return folder;
  }

  /** Says what differs between the start of the run and now. */
  public List<Difference> changes() {
    try {
      return Difference.find(ledger, new Past(ledger, 0), item -> true);
    } catch (IOException e) {
      throw Rollback.failure("Cannot tell what has changed", e, "Remove the cause");
    }
  }

  /** Makes the tracked folders what they were at the start of the run. */
  public void undo(boolean force) {
    Rollback.to(0, ledger, standard, force);
  }

  @Override
  public void close() {
    Cleanup.quietly(ledger.log);
    folder.close();
  }
}
