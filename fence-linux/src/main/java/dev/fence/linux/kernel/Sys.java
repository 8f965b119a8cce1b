package dev.fence.linux.kernel;

import com.sun.jna.Native;
import dev.fence.task.Cleanup;

/** Makes raw system calls, so that neither the C library's age nor its kind matters. */
public final class Sys {
  private Sys() {}

  /** Makes a call, again if a signal interrupts it. Returns its result, or the negated errno. */
  public static long call(Syscall call, long a, long b, long c, long d, long e, long f) {
    while (true) {
      long result = Libc.syscall(call.number, a, b, c, d, e, f);
      if (result != -1) {
        return result;
      }
      int errno = Native.getLastError();
      if (errno != Errno.EINTR || call == Syscall.CLOSE) {
        return -errno;
      }
    }
  }

  /** Makes a call with up to four arguments. */
  public static long call(Syscall call, long a, long b, long c, long d) {
    return call(call, a, b, c, d, 0, 0);
  }

  /** Makes a call with up to two arguments. */
  public static long call(Syscall call, long a, long b) {
    return call(call, a, b, 0, 0, 0, 0);
  }

  /** Closes a descriptor, unless it is negative. */
  public static void close(int fd) {
    if (fd >= 0) {
      call(Syscall.CLOSE, fd, 0);
    }
  }

  /** Has a descriptor closed at a clean-up, and returns it. */
  public static int closeWith(Cleanup cleanup, int fd) {
    cleanup.add(() -> close(fd));
    return fd;
  }

  /** Returns whether this JVM runs as root. */
  public static boolean isRoot() {
    return call(Syscall.GETEUID, 0, 0) == 0;
  }
}
