package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Seccomp;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.policy.PathText;
import dev.fence.policy.Verdict;
import dev.fence.spi.Refusal;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;

/**
 * One call that waits for an answer, with access to the process that made it.
 *
 * <p>A handler returns the call's result, a negated errno, or one of the constants here. It may
 * also throw {@link Errno}.
 */
final class Call {
  /** The kernel carries out the call. */
  static final long PROCEED = Long.MIN_VALUE;

  /** The handler has answered, or will. */
  static final long DEFERRED = Long.MIN_VALUE + 1;

  /** The call would block, and is handled afresh in a moment. */
  static final long RETRY = Long.MIN_VALUE + 2;

  private static final int PAGE = 4096;
  private static final int USUAL_STRING = 256;

  final Seccomp.Notification notification;
  final Syscall syscall;
  final int thread;
  private final Seccomp listener;
  private final Consumer<Refusal> refusals;
  private int process;

  Call(Seccomp listener, Seccomp.Notification notification, Consumer<Refusal> refusals) {
    this.listener = listener;
    this.notification = notification;
    this.syscall = notification.syscall;
    this.thread = notification.thread;
    this.refusals = refusals;
  }

  long arg(int index) {
    return notification.arg(index);
  }

  int intArg(int index) {
    return (int) arg(index);
  }

  /** Returns the path of an entry in the calling thread's folder of /proc. */
  String proc(String entry) {
    return "/proc/" + thread + "/" + entry;
  }

  int process() {
    if (process == 0) {
      process = (int) Proc.number(Fs.read(proc("status")), "Tgid:");
    }
    return process;
  }

  String processName() {
    return Fs.read("/proc/" + process() + "/comm").strip();
  }

  /** Returns the arguments that the process runs with now. */
  List<String> commandLine() {
    return List.of(Fs.read(proc("cmdline")).replaceFirst("\0$", "").split("\0", -1));
  }

  boolean isWaiting() {
    return listener.isWaiting(notification);
  }

  /** Throws unless the call still waits. If it does not, what was read may be a stranger's. */
  void revalidate() {
    if (!isWaiting()) {
      throw new Errno(Errno.ESRCH);
    }
  }

  /** Ends the call with a copy of one of our descriptors. Returns its number there. */
  int answerWithFile(int fd, int flags) {
    return Errno.check(listener.answerWithFile(notification, fd, flags));
  }

  void report(Refusal refusal) {
    Refusal attributed = refusal.by(process(), processName());
    revalidate();
    refusals.accept(attributed);
  }

  /** Reports a refusal, and returns the negated errno to answer with. */
  long refuse(Violation.Kind kind, String operation, String target, Verdict verdict, int errno) {
    report(Refusal.of(kind, operation, target, verdict));
    return -errno;
  }

  /** Reads at most {@link Arena#MAX_BLOCK} bytes of the caller's memory. */
  byte[] bytes(long address, int length) {
    try (Arena arena = Arena.open()) {
      long buffer = arena.buffer(length);
      transfer(Syscall.PROCESS_VM_READV, arena, buffer, address, length);
      return arena.getBytes(buffer, length);
    }
  }

  ByteBuffer struct(long address, int length) {
    return ByteBuffer.wrap(bytes(address, length)).order(ByteOrder.nativeOrder());
  }

  void writeInt(long address, int value) {
    revalidate();
    try (Arena arena = Arena.open()) {
      transfer(Syscall.PROCESS_VM_WRITEV, arena, arena.longs(value), address, 4);
    }
  }

  String path(long address) {
    return string(address, Fs.PATH_MAX, Errno.ENAMETOOLONG);
  }

  /** Reads a C string, page by page, since the page after its end may not be mapped. */
  String string(long address, int limit, int errnoIfLonger) {
    ByteArrayOutputStream text = new ByteArrayOutputStream(0);
    while (text.size() < limit) {
      long at = address + text.size();
      int size = Math.min(text.size() == 0 ? USUAL_STRING : PAGE, toPageEnd(at));
      try (Arena arena = Arena.open()) {
        long buffer = arena.buffer(size);
        transfer(Syscall.PROCESS_VM_READV, arena, buffer, at, size);
        int length = arena.stringLength(buffer, size);
        text.writeBytes(arena.getBytes(buffer, length < 0 ? size : length));
        if (length >= 0 && text.size() < limit) {
          return PathText.decode(text.toByteArray());
        }
      }
    }
    throw new Errno(errnoIfLonger);
  }

  static int toPageEnd(long address) {
    return PAGE - (int) (address & (PAGE - 1));
  }

  SockAddr socketAddress(long address, int length) {
    if (length < 0 || length > Net.SOCKADDR_MAX) {
      throw new Errno(Errno.EINVAL);
    }
    return new SockAddr(bytes(address, length));
  }

  private void transfer(Syscall direction, Arena arena, long ours, long theirs, int length) {
    long done =
        Sys.call(
            direction, thread, arena.longs(ours, length), 1, arena.longs(theirs, length), 1, 0);
    if (done == -Errno.EPERM) {
      throw new IllegalStateException(
          "the process's memory cannot be read; its program may be execute-only, or Yama's"
              + " ptrace_scope above 1");
    }
    if (Errno.check(done) != length) {
      throw new Errno(Errno.EFAULT);
    }
  }
}
