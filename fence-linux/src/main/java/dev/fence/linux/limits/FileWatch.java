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
    }
    return null;
  }

  @Override
  public void after(FileChange change, boolean succeeded) {
    if (succeeded && change.operation() != Operation.METADATA) {
      files.changed(change.destination() != null ? change.destination() : change.path());
    }
  }
}
