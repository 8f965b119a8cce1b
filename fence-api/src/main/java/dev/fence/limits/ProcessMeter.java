package dev.fence.limits;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What can be measured of a command's processes from outside. */
public interface ProcessMeter {
  /**
   * Returns the living processes by id, each parent before its children.
   *
   * @param enough the number beyond which the listing may stop, since a fork bomb outruns it
   */
  Map<Integer, ? extends ProcessUsage> processes(int enough);

  /**
   * Returns the launcher, whose time includes the processes it has reaped, or null if it is gone.
   */
  @Nullable ProcessUsage launcher();

  /** Returns whether a process lives, be it in the last listing or not. */
  boolean exists(int pid);

  /** Measures the command's files, for {@link #memory} and {@link #disk}. */
  void measureFiles(Set<Integer> processes);

  /**
   * Returns the bytes that the processes could not give back.
   *
   * @param exactAbove the total above which it is worth sharing out the pages that forks share
   */
  long memory(Set<Integer> processes, long exactAbove);

  /** Returns the bytes that the command has added to file systems. */
  long disk();
}
