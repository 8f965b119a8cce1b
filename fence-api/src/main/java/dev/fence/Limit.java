package dev.fence;

/** A limit that can end a command. Later releases may add limits. */
public enum Limit {
  /** Wall time. */
  TIME,
  /** Memory of the whole process tree. */
  MEMORY,
  /** Number of processes. */
  PROCESSES,
  /** Size of one file. */
  FILE_SIZE,
  /** Bytes written to standard output and standard error. */
  OUTPUT,
  /** User and system time of the whole process tree. */
  CPU_TIME,
  /** Space that the command has added to file systems. */
  DISK
}
