package dev.fence;

import dev.fence.journal.Journal;
import dev.fence.spi.ChangeObserver;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One command's part in a journal, and afterwards what it changed. Thread-safe. */
final class TrackedCommand {
  /** It is dropped at the end, so that a result does not hold on to the journal. */
  private Journal.@Nullable Run run;

  private @Nullable List<Change> changes;
  private @Nullable SandboxException failure;

  TrackedCommand(Journal journal) {
    run = journal.begin();
  }

  synchronized List<ChangeObserver> observers() {
    return run == null ? List.of() : List.of(run);
  }

  /**
   * Lists the changes, once, when the command's own process has ended.
   *
   * @param last whether no job of it is left either
   */
  synchronized void finish(boolean last) {
    Journal.Run going = run;
    if (going == null) {
      return;
    }
    try {
      if (changes == null && failure == null) {
        changes = Change.of(last ? going.endWithChanges() : going.changes());
      }
    } catch (SandboxException e) {
      failure = e;
    } finally {
      if (last) {
        going.end();
        run = null;
      }
    }
  }

  synchronized List<Change> changes() {
    if (changes == null) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          failure == null ? "The changes could not be listed." : "" + failure.getMessage(),
          failure);
    }
    return changes;
  }
}
