package dev.fence.linux.kernel;

import com.sun.jna.Native;
import com.sun.jna.Platform;

/** This JVM's process group, as a job of the shell that started it. */
public final class ProcessGroup {
  private static final int SIGTSTP = 20;
  private static final long SIG_DFL = 0;
  private static final long SIG_IGN = 1;

  /** More than struct sigaction takes in any C library. */
  private static final int SIGACTION_SIZE = 256;

  static {
    Native.register(ProcessGroup.class, Platform.C_LIBRARY_NAME);
  }

  private ProcessGroup() {}

  private static native int sigaction(int signal, long action, long previous);

  private static native long signal(int signal, long handler);

  private static native int raise(int signal);

  private static native int kill(int pid, int signal);

  private static native int tcgetpgrp(int fd);

  private static native int getpgrp();

  /**
   * Stops the group as Ctrl-Z does, and returns when it is continued. Where no shell could do that,
   * the kernel drops the signal, and this returns at once.
   */
  public static void suspend() {
    try (Arena arena = Arena.open()) {
      long previous = arena.struct(SIGACTION_SIZE);
      sigaction(SIGTSTP, 0, previous);
      // The group's signal could reach another thread, and stop this one only later.
      signal(SIGTSTP, SIG_IGN);
      kill(0, SIGTSTP);
      signal(SIGTSTP, SIG_DFL);
      raise(SIGTSTP);
      sigaction(SIGTSTP, previous, 0);
    }
  }

  /** Returns whether the group may read the terminal that is its standard input. */
  public static boolean isInForeground() {
    return tcgetpgrp(0) == getpgrp();
  }
}
