package dev.fence.linux.process;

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
import dev.fence.policy.Verdict;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One call that waits for an answer, with access to the process that made it.
 *
 * <p>A handler returns the call's result, a negated errno, or one of the constants here. It may
 * also throw {@link Errno}.
 */
public final class TrappedCall {
  /** The kernel carries out the call. */
  public static final long PROCEED = Long.MIN_VALUE;

  /** The handler has answered, or will. */
  public static final long DEFERRED = Long.MIN_VALUE + 1;

  /** The call would block, and is handled afresh in a moment. */
  public static final long RETRY = Long.MIN_VALUE + 2;

  /** Ends a call with what its handler came to. */
  public interface Replies {
    /** Takes the call's result, a negated errno, or one of the constants of this class. */
    void send(TrappedCall call, long result);
  }

  /**
   * The Unix socket's path that the broker found in a call.
   *
   * @param file an O_PATH descriptor of what is there, or -1 if nothing is
   */
  public record Target(String path, int file) {}

  private static final int PAGE = 4096;
  private static final int USUAL_STRING = 256;

  public final Seccomp.Notification notification;
  public final Syscall syscall;
  public final int thread;
  private final Seccomp listener;
  private final Consumer<Refusal> refusals;
  private final Replies replies;
  private @Nullable Target target;
  private int process;

  public TrappedCall(
      Seccomp listener,
      Seccomp.Notification notification,
      Consumer<Refusal> refusals,
      Replies replies) {
    this.replies = replies;
    this.listener = listener;
    this.notification = notification;
    this.syscall = notification.syscall;
    this.thread = notification.thread;
    this.refusals = refusals;
  }

  /** Answers a call for which the handler returned {@link #DEFERRED}. */
  public void reply(long result) {
    replies.send(this, result);
  }

  /** Notes the path that the call names. Whoever does so keeps the descriptor open. */
  public void aimAt(Target found) {
    target = found;
  }

  /**
   * Returns the path that the call names. If the broker saw none, the caller has changed it since.
   */
  public Target target() {
    if (target == null) {
      throw new Errno(Errno.EINVAL);
    }
    return target;
  }

  public long arg(int index) {
    return notification.arg(index);
  }

  public int intArg(int index) {
    return (int) arg(index);
  }

  /** Returns the path of an entry in the calling thread's folder of /proc. */
  public String proc(String entry) {
    return "/proc/" + thread + "/" + entry;
  }

  public int process() {
    if (process == 0) {
      process = (int) Proc.number(Fs.read(proc("status")), "Tgid:");
    }
    return process;
  }

  public String processName() {
    return Fs.read("/proc/" + process() + "/comm").strip();
  }

  /** Returns the arguments that the process runs with now. */
  public List<String> commandLine() {
    return List.of(Fs.read(proc("cmdline")).replaceFirst("\0$", "").split("\0", -1));
  }

  public boolean isWaiting() {
    return listener.isWaiting(notification);
  }

  /** Throws unless the call still waits. If it does not, what was read may be a stranger's. */
  public void revalidate() {
    if (!isWaiting()) {
      throw new Errno(Errno.ESRCH);
    }
  }

  /** Ends the call with a copy of one of our descriptors. Returns its number there. */
  public int answerWithFile(int fd, int flags) {
    return Errno.check(listener.answerWithFile(notification, fd, flags));
  }

  public void report(Refusal refusal) {
    Refusal attributed = refusal.by(process(), processName());
    revalidate();
    refusals.accept(attributed);
  }

  /** Reports a refusal, and returns the negated errno to answer with. */
  public long refuse(
      Violation.Kind kind, String operation, String target, Verdict verdict, int errno) {
    report(Refusal.of(kind, operation, target, verdict));
    return -errno;
  }

  /** Reads at most {@link Arena#MAX_BLOCK} bytes of the caller's memory. */
  public byte[] bytes(long address, int length) {
    try (Arena arena = Arena.open()) {
      long buffer = arena.buffer(length);
      transfer(Syscall.PROCESS_VM_READV, arena, buffer, address, length);
      return arena.getBytes(buffer, length);
    }
  }

  public ByteBuffer struct(long address, int length) {
    return ByteBuffer.wrap(bytes(address, length)).order(ByteOrder.nativeOrder());
  }

  public void writeInt(long address, int value) {
    revalidate();
    try (Arena arena = Arena.open()) {
      transfer(Syscall.PROCESS_VM_WRITEV, arena, arena.longs(value), address, 4);
    }
  }

  /** Writes at most {@link Arena#MAX_BLOCK} bytes to the caller's memory. */
  public void write(long address, byte[] bytes) {
    revalidate();
    try (Arena arena = Arena.open()) {
      transfer(Syscall.PROCESS_VM_WRITEV, arena, arena.bytes(bytes), address, bytes.length);
    }
  }

  public String path(long address) {
    return string(address, Fs.PATH_MAX, Errno.ENAMETOOLONG);
  }

  /** Reads a C string, page by page, since the page after its end may not be mapped. */
  public String string(long address, int limit, int errnoIfLonger) {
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

  public static int toPageEnd(long address) {
    return PAGE - (int) (address & (PAGE - 1));
  }

  public SockAddr socketAddress(long address, int length) {
    if (length < 0 || length > Net.SOCKADDR_MAX) {
      throw new Errno(Errno.EINVAL);
    }
    return new SockAddr(bytes(address, length));
  }

  /** Returns the failure of a call whose arguments are out of reach. */
  public static IllegalStateException unreadable() {
    return new IllegalStateException(
        "the process's memory cannot be read; its program may be execute-only, or Yama's"
            + " ptrace_scope above 1");
  }

  private void transfer(Syscall direction, Arena arena, long ours, long theirs, int length) {
    long done =
        Sys.call(
            direction, thread, arena.longs(ours, length), 1, arena.longs(theirs, length), 1, 0);
    if (done == -Errno.EPERM) {
      throw unreadable();
    }
    if (Errno.check(done) != length) {
      throw new Errno(Errno.EFAULT);
    }
  }
}
