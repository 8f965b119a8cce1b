package dev.fence.linux.supervisor;

import dev.fence.linux.supervisor.file.CreatedFiles;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * What a command has made where no namespace sets it apart from the host's. The commands of a
 * session have these in common. Thread-safe.
 */
public final class Possessions implements AutoCloseable {
  final CreatedFiles tempEntries = new CreatedFiles();
  final CreatedFiles sockets = new CreatedFiles();
  final Set<String> abstractNames = ConcurrentHashMap.newKeySet();
  final SysvIpc ipc = new SysvIpc();

  private final Consumer<String> removeTree;

  /** Takes what removes an entry that is left in one of the host's temp folders. */
  public Possessions(Consumer<String> removeTree) {
    this.removeTree = removeTree;
  }

  @Override
  public void close() {
    ipc.close();
    tempEntries.survivors().forEach(removeTree);
  }
}
