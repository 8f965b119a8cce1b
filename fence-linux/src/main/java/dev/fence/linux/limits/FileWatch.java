package dev.fence.linux.limits;

import dev.fence.policy.Verdict;
import dev.fence.spi.ChangeObserver;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Brings each file that a command creates, opens for writing or removes to the account. */
record FileWatch(WrittenFiles files, List<String> folders) implements ChangeObserver {
  @Override
  public boolean observesTempFiles() {
    return true;
  }

  @Override
  public @Nullable Verdict before(FileChange change) {
    if (change.operation() != Operation.METADATA) {
      files.changing(change.path());
      if (change.destination() != null) {
        files.changing(change.destination());
      }
      files.expect(target(change));
    }
    return null;
  }

  @Override
  public void after(FileChange change, boolean succeeded) {
    if (change.operation() == Operation.METADATA) {
      return;
    }
    if (succeeded) {
      files.changed(target(change));
    } else {
      files.unchanged(target(change));
    }
  }

  private static String target(FileChange change) {
    return change.destination() != null ? change.destination() : change.path();
  }
}
