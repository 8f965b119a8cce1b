package dev.fence.limits;

/** One measurement of a process. */
public interface ProcessUsage {
  int TICKS_PER_SECOND = 100;

  /** Returns the CPU time of the process and of the children that it has reaped. */
  long ticks();

  /** Returns the CPU time of the process alone. */
  long ownTicks();

  int threads();

  boolean stopped();

  /** Returns whether the process lives, and the system does not show it. */
  default boolean hidden() {
    return false;
  }
}
