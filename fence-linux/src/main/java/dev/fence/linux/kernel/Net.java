package dev.fence.linux.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Socket calls on raw descriptors. Unless they say otherwise they return the negated errno. */
public final class Net {
  public static final int AF_UNSPEC = 0;
  public static final int AF_UNIX = 1;
  public static final int AF_INET = 2;
  public static final int AF_INET6 = 10;
  public static final int AF_NETLINK = 16;
  public static final int SOCK_STREAM = 1;
  public static final int SOCK_DGRAM = 2;
  public static final int SOCK_SEQPACKET = 5;
  public static final int SOCK_TYPE_MASK = 0xf;
  public static final int SOCK_NONBLOCK = Fs.O_NONBLOCK;
  public static final int SOCK_CLOEXEC = Fs.O_CLOEXEC;
  public static final int IPPROTO_IP = 0;
  public static final int IPPROTO_TCP = 6;
  public static final int IPPROTO_UDP = 17;
  public static final int IPPROTO_IPV6 = 41;
  public static final int NETLINK_ROUTE = 0;
  public static final int SOL_SOCKET = 1;
  public static final int SO_REUSEADDR = 2;
  public static final int SO_TYPE = 3;
  public static final int SO_ERROR = 4;
  public static final int SO_REUSEPORT = 15;
  public static final int SO_PASSCRED = 16;
  public static final int SO_PEERCRED = 17;
  public static final int SO_SNDTIMEO = 21;
  public static final int SO_PEERNAME = 28;
  public static final int SO_DOMAIN = 39;
  public static final int SO_BINDTOIFINDEX = 62;
  public static final int LOOPBACK_IFINDEX = 1;
  public static final int IP_TTL = 2;
  public static final int IP_MINTTL = 21;
  public static final int IP_ADD_MEMBERSHIP = 35;
  public static final int IP_ADD_SOURCE_MEMBERSHIP = 39;
  public static final int MCAST_JOIN_GROUP = 42;
  public static final int MCAST_JOIN_SOURCE_GROUP = 46;
  public static final int IPV6_ADD_MEMBERSHIP = 20;
  public static final int IPV6_V6ONLY = 26;
  public static final int IPV6_JOIN_ANYCAST = 27;
  public static final int TCP_INFO = 11;
  private static final int TCP_CONGESTION = 13;
  public static final int TCP_SYN_SENT = 2;
  public static final int TCP_SYN_RECV = 3;
  public static final int TCP_CLOSE = 7;
  public static final int SHUT_WR = 1;
  public static final int SHUT_RDWR = 2;
  public static final int MSG_PEEK = 0x2;
  public static final int MSG_TRUNC = 0x20;
  public static final int MSG_DONTWAIT = 0x40;
  public static final int MSG_NOSIGNAL = 0x4000;
  public static final int MSG_FASTOPEN = 0x20000000;
  public static final int MSG_CMSG_CLOEXEC = 0x40000000;
  public static final int SCM_RIGHTS = 1;
  public static final int SCM_CREDENTIALS = 2;
  public static final int SOCKADDR_MAX = 128;
  public static final int BACKLOG = 4096;

  /** An accepted connection, or a negated errno in place of its descriptor. */
  public record Accepted(int fd, SockAddr peer) {}

  /** A received datagram. */
  public record Datagram(ByteBuffer data, SockAddr from) {}

  private Net() {}

  public static int socket(int family, int type) {
    return (int) Sys.call(Syscall.SOCKET, family, type | SOCK_CLOEXEC, 0, 0);
  }

  /** Makes a non-blocking socket that is bound, and listens unless it is for datagrams. Throws. */
  public static int serve(int type, SockAddr address) {
    int fd = Errno.check(socket(address.family(), type | SOCK_NONBLOCK));
    try {
      if (type == SOCK_STREAM) {
        setOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
      }
      Errno.check(bind(fd, address));
      if (type != SOCK_DGRAM) {
        Errno.check(Sys.call(Syscall.LISTEN, fd, BACKLOG));
      }
      return fd;
    } catch (Errno e) {
      Sys.close(fd);
      throw e;
    }
  }

  /** Returns two connected Unix sockets. Throws. */
  public static int[] pair(int type) {
    try (Arena arena = Arena.open()) {
      long ends = arena.buffer(8);
      Errno.check(Sys.call(Syscall.SOCKETPAIR, AF_UNIX, type | SOCK_CLOEXEC, 0, ends));
      return new int[] {arena.getInt(ends), arena.getInt(ends + 4)};
    }
  }

  public static int bind(int fd, SockAddr address) {
    return withAddress(Syscall.BIND, fd, address);
  }

  public static int connect(int fd, SockAddr address) {
    return withAddress(Syscall.CONNECT, fd, address);
  }

  private static int withAddress(Syscall call, int fd, SockAddr address) {
    try (Arena arena = Arena.open()) {
      return (int) Sys.call(call, fd, address.copyTo(arena), address.length(), 0);
    }
  }

  public static Accepted accept(int fd) {
    try (Arena arena = Arena.open()) {
      long address = arena.struct(SOCKADDR_MAX);
      long length = arena.longs(SOCKADDR_MAX);
      int accepted =
          (int) Sys.call(Syscall.ACCEPT4, fd, address, length, SOCK_NONBLOCK | SOCK_CLOEXEC);
      return new Accepted(accepted, new SockAddr(arena.getBytes(address, arena.getInt(length))));
    }
  }

  /** Returns a socket's own address. Throws. */
  public static SockAddr localAddress(int fd) {
    try (Arena arena = Arena.open()) {
      long address = arena.struct(SOCKADDR_MAX);
      long length = arena.longs(SOCKADDR_MAX);
      Errno.check(Sys.call(Syscall.GETSOCKNAME, fd, address, length, 0));
      return new SockAddr(arena.getBytes(address, arena.getInt(length)));
    }
  }

  /** Returns whether a socket is connected, or connecting, to an address in its own form. */
  public static boolean hasPeer(int fd, SockAddr peer) {
    try (Arena arena = Arena.open()) {
      long address = arena.struct(SOCKADDR_MAX);
      long length = arena.longs(peer.length());
      return Sys.call(Syscall.GETSOCKOPT, fd, SOL_SOCKET, SO_PEERNAME, address, length, 0) == 0
          && new SockAddr(arena.getBytes(address, peer.length())).toInet().equals(peer.toInet());
    }
  }

  /** Returns SO_SNDTIMEO, where 0 is no limit. */
  public static long sendTimeoutNanos(int fd) {
    try (Arena arena = Arena.open()) {
      long time = arena.longs(0, 0);
      Sys.call(Syscall.GETSOCKOPT, fd, SOL_SOCKET, SO_SNDTIMEO, time, arena.longs(16), 0);
      return TimeUnit.SECONDS.toNanos(Math.min(arena.getLong(time), Integer.MAX_VALUE))
          + TimeUnit.MICROSECONDS.toNanos(arena.getLong(time + 8));
    }
  }

  /** Returns an option, or the first 32 bits of it. */
  public static int option(int fd, int level, int name) {
    try (Arena arena = Arena.open()) {
      long value = arena.longs(0);
      long result = Sys.call(Syscall.GETSOCKOPT, fd, level, name, value, arena.longs(4), 0);
      return result < 0 ? (int) result : arena.getInt(value);
    }
  }

  public static int setOption(int fd, int level, int name, int value) {
    try (Arena arena = Arena.open()) {
      return (int) Sys.call(Syscall.SETSOCKOPT, fd, level, name, arena.longs(value), 4, 0);
    }
  }

  /** Chooses a TCP socket's congestion control. Returns 0 or -errno. */
  public static int setCongestionControl(int fd, String name) {
    try (Arena arena = Arena.open()) {
      return (int)
          Sys.call(
              Syscall.SETSOCKOPT,
              fd,
              IPPROTO_TCP,
              TCP_CONGESTION,
              arena.string(name),
              name.length(),
              0);
    }
  }

  /** Sends a datagram, without waiting. */
  public static int send(int fd, byte[] data, SockAddr to) {
    return send(fd, data, to, new byte[0], 0);
  }

  /** Sends a datagram of any size with a few control messages, without waiting. */
  public static int send(int fd, byte[] data, SockAddr to, byte[] control, int flags) {
    ByteBuffer large =
        data.length < Arena.MAX_BLOCK ? null : ByteBuffer.allocateDirect(data.length).put(data);
    try (Arena arena = Arena.open()) {
      long vector =
          arena.longs(large == null ? arena.bytes(data) : Arena.addressOf(large), data.length);
      long header =
          arena.longs(
              to.copyTo(arena), to.length(), vector, 1, arena.bytes(control), control.length, 0);
      return (int) Sys.call(Syscall.SENDMSG, fd, header, flags | MSG_DONTWAIT | MSG_NOSIGNAL, 0);
    } finally {
      Reference.reachabilityFence(large);
    }
  }

  /** Returns the kernel's name for the protocol of the socket at a path in /proc, or nothing. */
  public static String protocolAt(String path) {
    try (Arena arena = Arena.open()) {
      long name = arena.struct(32);
      long key = arena.string("system.sockprotoname");
      long size = Sys.call(Syscall.GETXATTR, arena.string(path), key, name, 32);
      if (size == -Errno.EOPNOTSUPP || size == -Errno.ENODATA) {
        return "";
      }
      int length = Errno.check(size == -Errno.ENOENT ? -Errno.EBADF : size) - 1;
      return new String(arena.getBytes(name, length), US_ASCII);
    }
  }

  /** Returns the datagram that is waiting, or null. */
  public static @Nullable Datagram receive(int fd, int maxSize, int flags) {
    try (Arena arena = Arena.open()) {
      long data = arena.buffer(maxSize);
      long from = arena.struct(SOCKADDR_MAX);
      long length = arena.longs(SOCKADDR_MAX);
      int size =
          (int) Sys.call(Syscall.RECVFROM, fd, data, maxSize, flags | MSG_DONTWAIT, from, length);
      return size < 0
          ? null
          : new Datagram(
              ByteBuffer.wrap(arena.getBytes(data, size)),
              new SockAddr(arena.getBytes(from, arena.getInt(length))));
    }
  }
}
