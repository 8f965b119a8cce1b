package dev.fence.linux.kernel;

import com.sun.jna.platform.linux.ErrNo;

/** A failed system call, and the error numbers, which x86-64 and arm64 share. */
public final class Errno extends RuntimeException implements ErrNo {
  private static final long serialVersionUID = 1L;

  /** The error number. */
  public final int number;

  /** Creates one with no stack trace: most are ordinary answers, such as a missing file. */
  public Errno(int number) {
    super(null, null, false, false);
    this.number = number;
  }

  /** Returns the result of a call, or throws if it is a negated error number. */
  public static int check(long result) {
    if (result < 0) {
      throw new Errno((int) -result);
    }
    return (int) result;
  }

  /** Returns the C library's text for an error number. */
  public static String describe(int number) {
    return Libc.strerror(number);
  }

  @Override
  public String getMessage() {
    return describe(number);
  }
}
