package dev.fence.linux.kernel;

/** A failed system call, and the error numbers. */
public final class Errno extends RuntimeException {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int ESRCH = 3;
  public static final int EINTR = 4;
  public static final int E2BIG = 7;
  public static final int EBADF = 9;
  public static final int EAGAIN = 11;
  public static final int EACCES = 13;
  public static final int EFAULT = 14;
  public static final int EBUSY = 16;
  public static final int EEXIST = 17;
  public static final int EXDEV = 18;
  public static final int ENODEV = 19;
  public static final int ENOTDIR = 20;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int ENAMETOOLONG = 36;
  public static final int ENOSYS = 38;
  public static final int ELOOP = 40;
  public static final int ENOTSOCK = 88;
  public static final int EMSGSIZE = 90;
  public static final int EPROTONOSUPPORT = 93;
  public static final int EOPNOTSUPP = 95;
  public static final int EAFNOSUPPORT = 97;
  public static final int EADDRINUSE = 98;
  public static final int EADDRNOTAVAIL = 99;
  public static final int ENETUNREACH = 101;
  public static final int ECONNRESET = 104;
  public static final int EISCONN = 106;
  public static final int ETIMEDOUT = 110;
  public static final int ECONNREFUSED = 111;
  public static final int EALREADY = 114;
  public static final int EINPROGRESS = 115;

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
    return Sys.strerror(number);
  }

  @Override
  public String getMessage() {
    return describe(number);
  }
}
