package dev.fence.limits;

import dev.fence.Limit;
import dev.fence.Protection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The limits that the kernel holds for a command, and its account of them. */
public interface KernelLimits {
  /** For a kernel that holds none. */
  KernelLimits NONE = new KernelLimits() {};

  default boolean holds(Protection limit) {
    return false;
  }

  /** Returns the limit that the kernel has had to enforce, if any. */
  default @Nullable Limit reached() {
    return null;
  }

  /** Returns the peak memory, or 0 if it is not known. */
  default long peakMemory() {
    return 0;
  }

  /** Returns the CPU time so far, or zero if it is not known. */
  default Duration cpuTime() {
    return Duration.ZERO;
  }
}
