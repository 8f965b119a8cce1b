package dev.fence.linux.network;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.process.TrappedCall;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gets hold of the socket that a call names.
 *
 * <p>Where pidfd_getfd is refused, as in Docker, each socket is made here and a copy is kept until
 * the command has connected it, listens on it, or has closed it.
 */
public final class CallerSockets implements AutoCloseable {
  private static final int MAX_KEPT = 4096;
  private static final long SWEEP_MILLIS = 100;

  /** A copy, and where in /proc the command was last seen to have the socket. */
  private record Kept(Socket socket, String seenAt) {}

  private final Map<Long, Kept> kept = new HashMap<>();
  private final boolean copies;
  private final ProcessTree members;
  private final EventLoop loop;
  private boolean sweepDue;

  CallerSockets(boolean copiesDescriptors, ProcessTree members, EventLoop loop) {
    this.copies = copiesDescriptors;
    this.members = members;
    this.loop = loop;
  }

  /** Answers socket(). An IP socket is tied to loopback, which the command cannot undo. */
  public long create(TrappedCall call) {
    if (kept.size() >= MAX_KEPT) {
      sweep();
    }
    if (kept.size() >= MAX_KEPT) {
      return -Errno.EMFILE;
    }
    int type = call.intArg(1);
    long made =
        Sys.call(Syscall.SOCKET, call.intArg(0), type | Net.SOCK_CLOEXEC, call.intArg(2), 0);
    try (Socket socket = Socket.of(Errno.check(made))) {
      if (socket.isInet()) {
        Errno.check(
            Net.setOption(socket.fd(), Net.SOL_SOCKET, Net.SO_BINDTOIFINDEX, Net.LOOPBACK_IFINDEX));
      }
      int process = copies ? 0 : call.process();
      int number = call.answerWithFile(socket.fd(), type & Net.SOCK_CLOEXEC);
      if (!copies) {
        kept.put(
            socket.inode(), new Kept(socket.duplicate(), "/proc/" + process + "/fd/" + number));
        scheduleSweep();
      }
      return TrappedCall.DEFERRED;
    }
  }

  /** Returns whether the command's descriptors can be copied. */
  public boolean copiesDescriptors() {
    return copies;
  }

  /**
   * Returns the protocol of the socket in a call's first argument, with no need for a copy. {@code
   * UNIX} is any but a stream, which is {@code UNIX-STREAM} from Linux 5.15.
   */
  public static String protocol(TrappedCall call) {
    return Net.protocolAt(call.proc("fd/" + call.intArg(0)));
  }

  /** Returns the inode of the socket in a call's first argument, or -1. */
  public static long inode(TrappedCall call) {
    return inodeAt(call.proc("fd/" + call.intArg(0)));
  }

  /** Returns a new Unix datagram socket, which blocks if the one in a call does. */
  public Socket unnamedLike(TrappedCall call) {
    String flags = Proc.field(Fs.read(call.proc("fdinfo/" + call.intArg(0))), "flags:", "0");
    int type = Net.SOCK_DGRAM | (Integer.parseInt(flags, 8) & Net.SOCK_NONBLOCK);
    return Socket.of(Errno.check(Net.socket(Net.AF_UNIX, type)));
  }

  /** Returns the socket in a call's first argument, or null if no copy of it is kept. */
  public @Nullable Socket of(TrappedCall call) {
    Fs.Status named = Fs.status(call.proc("fd/" + call.intArg(0)));
    if (named == null || !named.isSocket()) {
      throw new Errno(named == null ? Errno.EBADF : Errno.ENOTSOCK);
    }
    call.revalidate();
    if (!copies) {
      Kept copy = kept.get(named.inode());
      return copy == null ? null : copy.socket.duplicate();
    }
    Socket socket = Socket.of(Errno.check(Proc.copyDescriptor(call.process(), call.intArg(0))));
    if (socket.inode() != named.inode()) {
      // A thread with a descriptor table of its own must not pass off the process's socket as its.
      socket.close();
      throw new Errno(Errno.EBADF);
    }
    return socket;
  }

  /** Drops the copy of a socket that needs no more help, so that closing it takes effect. */
  public void release(Socket socket) {
    Kept copy = kept.remove(socket.inode());
    if (copy != null) {
      copy.socket.close();
    }
  }

  private void scheduleSweep() {
    if (!sweepDue && !kept.isEmpty()) {
      sweepDue = true;
      loop.after(
          SWEEP_MILLIS,
          () -> {
            sweepDue = false;
            sweep();
            scheduleSweep();
          });
    }
  }

  /** Drops the copies of sockets that the command has closed, which frees their ports. */
  public void sweep() {
    Map<Long, Kept> missing = new HashMap<>(kept);
    missing.values().removeIf(copy -> inodeAt(copy.seenAt) == copy.socket.inode());
    if (missing.isEmpty()) {
      return;
    }
    for (int process : members.living()) {
      for (String fd : Fs.list("/proc/" + process + "/fd")) {
        String path = "/proc/" + process + "/fd/" + fd;
        Kept moved = missing.remove(inodeAt(path));
        if (moved != null) {
          kept.put(moved.socket.inode(), new Kept(moved.socket, path));
        }
      }
    }
    missing.values().forEach(copy -> release(copy.socket));
  }

  private static long inodeAt(String path) {
    Fs.Status status = Fs.status(path);
    return status != null && status.isSocket() ? status.inode() : -1;
  }

  @Override
  public void close() {
    kept.values().forEach(copy -> copy.socket.close());
    kept.clear();
  }
}
