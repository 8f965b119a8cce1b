package dev.fence.macos;

import dev.fence.macos.kernel.ProcessTable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens the process table on first use, and tries it on this JVM. Thread-safe. */
final class ProcessTableSource {
  private final Supplier<ProcessTable> opener;
  private @Nullable ProcessTable table;

  ProcessTableSource(Supplier<ProcessTable> opener) {
    this.opener = opener;
  }

  /**
   * Returns a table that works.
   *
   * @throws IllegalStateException with the cause, if there is none
   */
  synchronized ProcessTable get() {
    if (table == null) {
      try {
        table = tried(opener.get());
      } catch (LinkageError e) {
        throw new IllegalStateException("JNA did not load: " + e, e);
      }
    }
    return table;
  }

  /** A table that showed nothing would let every command pass its limits. */
  private static ProcessTable tried(ProcessTable table) {
    ProcessHandle self = ProcessHandle.current();
    int pid = (int) self.pid();
    ProcessTable.Entry entry = table.read(pid);
    boolean listed =
        self.parent().map(parent -> table.children((int) parent.pid()).contains(pid)).orElse(true);
    if (entry == null || entry.memory() <= 0 || entry.threads() <= 0 || !listed) {
      throw new IllegalStateException("the system does not show this JVM's own process");
    }
    return table;
  }
}
