package dev.fence;

/**
 * One thing that a sandbox guarantees. {@link Sandbox#enforcement()} tells how each is held, and
 * {@link Sandbox.Builder#waive} gives one up. Later releases may add protections.
 */
public enum Protection {
  /** Nothing is written outside the granted paths. */
  FILE_WRITES,
  /** Nothing is read that the policy hides. */
  FILE_READS,
  /** Denied and built-in protected paths inside writable folders stay unchanged. */
  PROTECTED_PATHS,
  /** Modes, owners, times and extended attributes outside the granted paths stay unchanged. */
  FILE_METADATA,
  /** Other programs' temp files stay unchanged, and the command's own are removed. */
  TEMP_FILES,
  /** Only allowed hosts and ports are reached. */
  NETWORK,
  /** Only the command's own and allowed Unix sockets are reached. */
  UNIX_SOCKETS,
  /** Command and SSH rules hold. */
  COMMANDS,
  /** Processes outside the sandbox cannot be signalled, inspected or adjusted. */
  OTHER_PROCESSES,
  /** System calls that could undo the sandbox or harm the host are refused. */
  DANGEROUS_CALLS,
  /** The limit on wall time. */
  TIME_LIMIT,
  /** The limit on memory. */
  MEMORY_LIMIT,
  /** The limit on the number of processes. */
  PROCESS_LIMIT,
  /** The limit on CPU share. */
  CPU_LIMIT,
  /** The limit on the size of a file. */
  FILE_SIZE_LIMIT,
  /** The limit on output. */
  OUTPUT_LIMIT,
  /** Refusals are reported as {@link Violation}s. */
  VIOLATION_REPORTS,
  /** The limit on CPU time. */
  CPU_TIME_LIMIT,
  /** The limit on disk space. */
  DISK_LIMIT
}
