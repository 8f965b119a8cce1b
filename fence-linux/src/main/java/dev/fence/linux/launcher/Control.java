package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Envelope;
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
    RULES,
    WRAPPER_LOG,
    PROXY_SOCKET,
    DNS_SOCKET,
    ROOT,
    TERMINAL,
    BROKER,
    COMMAND,
    STARTED,
    FAILED,
    EXITED,
    SPAWN,
    STREAM,
    LEND_TERMINAL,
    JOBS_REMAIN,
    DESCRIPTOR,
    STOPPED,
    RESUME
  }

  /**
   * A message from the launcher.
   *
   * @param fd the descriptor that came with it, or -1
   * @param sender the sending process's id as the host sees it
   */
  public record Message(Type type, int a, long b, long c, String text, int fd, int sender) {
    /** Returns its descriptor. The kernel drops one that the receiver has no room for. */
    public int attached() {
      return Errno.check(fd < 0 ? -Errno.EMFILE : fd);
    }
  }

  private static final int MESSAGE_SIZE = 256;
  private static final int TEXT_OFFSET = 24;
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
      return fd >= 0 && Envelope.send(fd, arena, arena.longs(body), MESSAGE_SIZE, attached);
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
      Envelope envelope = Envelope.receive(fd(), arena, body, MESSAGE_SIZE);
      if (envelope.size() != MESSAGE_SIZE) {
        return null;
      }
      int length = Math.max(0, arena.stringLength(body + TEXT_OFFSET, MESSAGE_SIZE - TEXT_OFFSET));
      return new Message(
          TYPES[arena.getInt(body) - 1],
          arena.getInt(body + 4),
          arena.getLong(body + 8),
          arena.getLong(body + 16),
          PathText.decode(arena.getBytes(body + TEXT_OFFSET, length)),
          envelope.file(0),
          envelope.sender());
    }
  }

  @Override
  public synchronized void close() {
    Sys.close(fd);
    fd = -1;
  }
}
