package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/** The connection to one launcher, as control.c speaks it. Any thread may send. */
public final class Control implements AutoCloseable {
  /** In the order of enum message_type. */
  public enum Type {
    PLAN,
    SIGNAL,
    TERMINATE,
    RESIZE,
    SOCKET,
    WRAPPER_LOG,
    PROXY_SOCKET,
    DNS_SOCKET,
    ROOT,
    TERMINAL,
    COMMAND,
    STARTED,
    FAILED,
    EXITED
  }

  /**
   * A message from the launcher.
   *
   * @param fd the descriptor that came with it, or -1
   * @param sender the sending process's id as the host sees it
   */
  public record Message(Type type, int a, long b, long c, String text, int fd, int sender) {}

  private static final int MESSAGE_SIZE = 256;
  private static final int TEXT_OFFSET = 24;
  private static final int CMSG_HEADER = 16;
  private static final int CONTROL_SIZE = 64;
  private static final Type[] TYPES = Type.values();

  private int fd;

  /** Takes ownership of our end. */
  Control(int fd) {
    this.fd = fd;
    Net.setOption(fd, Net.SOL_SOCKET, Net.SO_PASSCRED, 1);
  }

  public synchronized int fd() {
    return fd;
  }

  /** Sends a message, unless the launcher has gone or does not read. Returns whether it did. */
  public boolean send(Type type, int a, long b) {
    return send(type, a, b, -1);
  }

  @SuppressWarnings("EnumOrdinal") // The order is the protocol.
  public synchronized boolean send(Type type, int a, long b, int attached) {
    try (Arena arena = Arena.open()) {
      long[] body = new long[MESSAGE_SIZE / 8];
      body[0] = Arena.pair(type.ordinal() + 1, a);
      body[1] = b;
      long part = arena.longs(arena.longs(body), MESSAGE_SIZE);
      long rights =
          arena.longs(CMSG_HEADER + 4, Arena.pair(Net.SOL_SOCKET, Net.SCM_RIGHTS), attached);
      long header =
          arena.longs(
              0, 0, part, 1, attached < 0 ? 0 : rights, attached < 0 ? 0 : CMSG_HEADER + 8, 0);
      return fd >= 0
          && Sys.call(Syscall.SENDMSG, fd, header, Net.MSG_NOSIGNAL | Net.MSG_DONTWAIT, 0) > 0;
    }
  }

  /** Makes the launcher see the end of the connection, upon which it kills the tree and exits. */
  public synchronized void hangUp() {
    if (fd >= 0) {
      Sys.call(Syscall.SHUTDOWN, fd, Net.SHUT_WR);
    }
  }

  /** Returns the message that poll announced, or null at the end of the connection. */
  public @Nullable Message receive() {
    try (Arena arena = Arena.open()) {
      long body = arena.struct(MESSAGE_SIZE);
      long control = arena.struct(CONTROL_SIZE);
      long header = arena.longs(0, 0, arena.longs(body, MESSAGE_SIZE), 1, control, CONTROL_SIZE, 0);
      long size = Sys.call(Syscall.RECVMSG, fd(), header, Net.MSG_CMSG_CLOEXEC, 0);
      if (size == -Errno.ECONNRESET) {
        // The launcher left something unread. That is told first, and its last words follow.
        size = Sys.call(Syscall.RECVMSG, fd(), header, Net.MSG_CMSG_CLOEXEC, 0);
      }
      if (size != MESSAGE_SIZE) {
        return null;
      }
      int attached = -1;
      int sender = 0;
      for (long at = control;
          at < control + arena.getLong(header + 40);
          at += (arena.getLong(at) + 7) & ~7) {
        if (arena.getInt(at + 12) == Net.SCM_RIGHTS) {
          attached = arena.getInt(at + CMSG_HEADER);
        } else if (arena.getInt(at + 12) == Net.SCM_CREDENTIALS) {
          sender = arena.getInt(at + CMSG_HEADER);
        }
      }
      int length = Math.max(0, arena.stringLength(body + TEXT_OFFSET, MESSAGE_SIZE - TEXT_OFFSET));
      return new Message(
          TYPES[arena.getInt(body) - 1],
          arena.getInt(body + 4),
          arena.getLong(body + 8),
          arena.getLong(body + 16),
          PathText.decode(arena.getBytes(body + TEXT_OFFSET, length)),
          attached,
          sender);
    }
  }

  @Override
  public synchronized void close() {
    Sys.close(fd);
    fd = -1;
  }
}
