package dev.fence.linux.limits;

import dev.fence.Limit;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The limits that the kernel holds for a command, and its account of them. */
interface KernelLimits {
  boolean holds(Controller controller);

  /** Returns the limit that the kernel has had to enforce, if any. */
  @Nullable Limit reached();

  /** Returns the peak memory, or 0 if it is not known. */
  long peakMemory();

  /** Returns the CPU time so far, or zero if it is not known. */
  Duration cpuTime();
}
