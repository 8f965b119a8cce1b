package dev.fence.linux.limits;

import dev.fence.linux.kernel.Proc;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What can be measured of a command's processes from outside. */
interface ProcessMeter {
  /** Returns the living processes by id, each parent before its children. */
  Map<Integer, Proc.Stat> processes();

  /**
   * Returns the launcher, whose time includes the processes it has reaped, or null if it is gone.
   */
  Proc.@Nullable Stat launcher();

  /**
   * Returns the bytes that the processes could not give back.
   *
   * @param tempFolders the command's private temp folders, whose files are in memory
   * @param exactAbove the total above which it is worth sharing out the pages that forks share
   */
  long memory(Set<Integer> processes, List<String> tempFolders, long exactAbove);
}
