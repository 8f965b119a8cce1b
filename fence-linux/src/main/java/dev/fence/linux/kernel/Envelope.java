package dev.fence.linux.kernel;

import java.util.ArrayList;
import java.util.List;

/**
 * What comes with a message on a Unix socket.
 *
 * @param size the message's, or the negated errno
 * @param files the descriptors, which the receiver owns
 * @param sender the sending process's id as the host sees it, if the socket asks for that
 */
public record Envelope(long size, List<Integer> files, int sender) {
  private static final int CMSG_HEADER = 16;
  private static final int CONTROL_SIZE = 64;

  /** Returns one of the descriptors, or -1 if there are not that many. */
  public int file(int index) {
    return index < files.size() ? files.get(index) : -1;
  }

  /** Receives a message into a buffer. */
  public static Envelope receive(int fd, Arena arena, long buffer, int capacity) {
    long control = arena.struct(CONTROL_SIZE);
    long header = arena.longs(0, 0, arena.longs(buffer, capacity), 1, control, CONTROL_SIZE, 0);
    long size = Sys.call(Syscall.RECVMSG, fd, header, Net.MSG_CMSG_CLOEXEC, 0);
    if (size == -Errno.ECONNRESET) {
      // The other side left something unread. That is told first, and its last words follow.
      size = Sys.call(Syscall.RECVMSG, fd, header, Net.MSG_CMSG_CLOEXEC, 0);
    }
    List<Integer> files = new ArrayList<>();
    int sender = 0;
    long end = size <= 0 ? control : control + arena.getLong(header + 40);
    for (long at = control; at < end; at += (arena.getLong(at) + 7) & ~7) {
      if (arena.getInt(at + 12) == Net.SCM_RIGHTS) {
        for (long file = at + CMSG_HEADER; file < at + arena.getLong(at); file += 4) {
          files.add(arena.getInt(file));
        }
      } else if (arena.getInt(at + 12) == Net.SCM_CREDENTIALS) {
        sender = arena.getInt(at + CMSG_HEADER);
      }
    }
    return new Envelope(size, files, sender);
  }

  /** Sends a message and a descriptor or -1, unless that would block. Returns whether it did. */
  public static boolean send(int fd, Arena arena, long body, int size, int attached) {
    long part = arena.longs(body, size);
    long rights =
        arena.longs(CMSG_HEADER + 4, Arena.pair(Net.SOL_SOCKET, Net.SCM_RIGHTS), attached);
    long header =
        arena.longs(
            0, 0, part, 1, attached < 0 ? 0 : rights, attached < 0 ? 0 : CMSG_HEADER + 8, 0);
    return Sys.call(Syscall.SENDMSG, fd, header, Net.MSG_NOSIGNAL | Net.MSG_DONTWAIT, 0) > 0;
  }
}
