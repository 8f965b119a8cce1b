package dev.fence.linux.kernel;

import java.util.Arrays;

/** A seccomp listener: answers the calls that the broker has received and passed on. */
public final class Seccomp {
  private static final long IOCTL_NOTIF_SEND = 0xc0182101L;
  private static final long IOCTL_NOTIF_ID_VALID = 0x40082102L;
  private static final long IOCTL_NOTIF_ADDFD = 0x40182103L;
  private static final int USER_NOTIF_FLAG_CONTINUE = 1;
  private static final int ADDFD_FLAG_SEND = 2;

  /** One waiting call. */
  public static final class Notification {
    public final long id;
    public final int thread;
    public final Syscall syscall;
    private final long[] args = new long[6];

    /** Reads struct seccomp_notif. The thread is given by its id on the host. */
    public Notification(Arena arena, long at, int thread) {
      id = arena.getLong(at);
      this.thread = thread;
      syscall = Syscall.of(arena.getInt(at + 16));
      Arrays.setAll(args, i -> arena.getLong(at + 32 + 8L * i));
    }

    /** Returns an argument. */
    public long arg(int index) {
      return args[index];
    }
  }

  private final int fd;

  /** Wraps a listener, which the caller goes on owning. */
  public Seccomp(int fd) {
    this.fd = fd;
  }

  /** Returns whether a call still waits, and so whether its thread id still means that thread. */
  public boolean isWaiting(Notification call) {
    try (Arena arena = Arena.open()) {
      return ioctl(IOCTL_NOTIF_ID_VALID, arena.longs(call.id)) == 0;
    }
  }

  /** Lets the kernel carry out the call. */
  public void proceed(Notification call) {
    send(call, 0, 0, USER_NOTIF_FLAG_CONTINUE);
  }

  /** Ends the call with a result, or with a negated errno. */
  public void answer(Notification call, long result) {
    send(call, Math.max(result, 0), (int) Math.min(result, 0), 0);
  }

  /** Ends the call with a copy of a descriptor. Returns its number there, or the negated errno. */
  public int answerWithFile(Notification call, int source, int flags) {
    try (Arena arena = Arena.open()) {
      long request =
          arena.longs(call.id, Arena.pair(ADDFD_FLAG_SEND, source), Arena.pair(0, flags));
      return (int) ioctl(IOCTL_NOTIF_ADDFD, request);
    }
  }

  private void send(Notification call, long value, int error, int flags) {
    try (Arena arena = Arena.open()) {
      ioctl(IOCTL_NOTIF_SEND, arena.longs(call.id, value, Arena.pair(error, flags)));
    }
  }

  private long ioctl(long request, long argument) {
    return Sys.call(Syscall.IOCTL, fd, request, argument, 0);
  }
}
