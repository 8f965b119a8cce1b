package dev.fence.macos.kernel;

import dev.fence.limits.ProcessUsage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The host's processes. A method throws {@link IllegalStateException} if it cannot see. */
public interface ProcessTable {
  /**
   * One living process.
   *
   * @param started tells apart the processes that had one id in turn
   * @param memory the bytes that it could not give back
   */
  record Entry(long started, boolean stopped, int threads, long ticks, long ownTicks, long memory)
      implements ProcessUsage {}

  enum Signal {
    STOP,
    CONT,
    KILL
  }

  List<Integer> children(int parent);

  List<Integer> group(int leader);

  /** Returns null if the process has ended. */
  @Nullable Entry read(int pid);

  void signal(int pid, Signal signal);
}
