package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.network.CallerSockets;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/**
 * Decodes the socket calls. A connection is never checked and then left to the command, which could
 * change the address or the descriptor in between: it is made here, on the command's socket.
 */
public final class SocketCalls {
  private static final int MSGHDR_SIZE = 56;
  private static final int MMSGHDR_SIZE = 64;
  private static final int IOVEC_SIZE = 16;
  private static final int UIO_MAXIOV = 1024;

  /** Asks a socket that is in use how it is doing. If it has since become free, this is refused. */
  private static final InetSocketAddress NOWHERE = new InetSocketAddress(SockAddr.LOOPBACK, 0);

  private final CallerSockets sockets;
  private final UnixSockets unix;
  private final InetSockets inet;
  private final boolean judgesInet;

  public SocketCalls(
      CallerSockets sockets, UnixSockets unix, InetSockets inet, boolean judgesInet) {
    this.sockets = sockets;
    this.unix = unix;
    this.inet = inet;
    this.judgesInet = judgesInet;
  }

  public long handle(TrappedCall call) {
    return switch (call.syscall) {
      case SOCKET -> sockets.create(call);
      case CONNECT -> connect(call, call.socketAddress(call.arg(1), call.intArg(2)));
      case BIND -> bind(call, call.socketAddress(call.arg(1), call.intArg(2)));
      case LISTEN -> listen(call);
      case SENDTO ->
          send(
              call,
              call.socketAddress(call.arg(4), call.intArg(5)),
              () -> datagram(call, call.arg(1), call.arg(2)));
      case SENDMSG -> sendMessage(call, call.arg(1));
      default -> sendMessages(call);
    };
  }

  private long connect(TrappedCall call, SockAddr address) {
    try (Socket socket = sockets.of(call)) {
      if (socket == null) {
        return address.family() == Net.AF_NETLINK ? 0 : -Errno.EISCONN;
      }
      long result;
      if (address.family() == Net.AF_UNSPEC || socket.family() == Net.AF_NETLINK) {
        return socket.connect(address);
      } else if (socket.family() == Net.AF_UNIX) {
        result = unix.connect(call, socket, address);
      } else if (!socket.isInet()) {
        return -Errno.EAFNOSUPPORT;
      } else if (socket.isDatagram()) {
        return inet.connectDatagram(call, socket, address.toInet());
      } else if (socket.isInUse()) {
        result = socket.connect(SockAddr.inet(socket.family(), NOWHERE));
      } else if (address.family() != socket.family()) {
        return -Errno.EAFNOSUPPORT;
      } else {
        result = inet.connect(call, socket, address.toInet());
      }
      if (result == 0 && !socket.isDatagram()) {
        sockets.release(socket);
      }
      return result;
    }
  }

  private long bind(TrappedCall call, SockAddr address) {
    if (address.family() == Net.AF_UNIX && UnixSockets.isPath(address)) {
      return -Errno.EINVAL; // The broker binds to paths, and saw none in this buffer.
    }
    sockets.sweep();
    try (Socket socket = sockets.of(call)) {
      if (socket == null) {
        // No copy is kept of a netlink socket. Landlock lets the command itself bind to no path.
        return address.family() == Net.AF_NETLINK ? TrappedCall.PROCEED : -Errno.EINVAL;
      }
      if (socket.family() == Net.AF_UNIX) {
        return unix.bindAbstract(socket, address);
      }
      if (!judgesInet || !socket.isInet()) {
        return Net.bind(socket.fd(), address);
      }
      return socket.family() == address.family()
          ? inet.bind(socket, address.toInet())
          : -Errno.EAFNOSUPPORT;
    }
  }

  private long listen(TrappedCall call) {
    try (Socket socket = sockets.of(call)) {
      if (socket == null) {
        return TrappedCall.PROCEED;
      }
      // A Unix socket tells its clients who called listen, so the command has to.
      long result = socket.isInet() ? inet.listen(socket, call.intArg(1)) : TrappedCall.PROCEED;
      if (result == 0 || (result == TrappedCall.PROCEED && !socket.isDatagram())) {
        sockets.release(socket);
      }
      return result;
    }
  }

  private long sendMessage(TrappedCall call, long address) {
    ByteBuffer header = call.struct(address, MSGHDR_SIZE);
    if (header.getLong(0) == 0 || header.getInt(8) == 0) {
      return TrappedCall.PROCEED;
    }
    SockAddr to =
        call.socketAddress(header.getLong(0), Math.min(header.getInt(8), Net.SOCKADDR_MAX));
    return send(call, to, () -> gather(call, header.getLong(16), header.getLong(24)));
  }

  private long sendMessages(TrappedCall call) {
    long count = Math.min(Integer.toUnsignedLong(call.intArg(2)), UIO_MAXIOV);
    for (int i = 0; i < count; i++) {
      long message = call.arg(1) + (long) i * MMSGHDR_SIZE;
      boolean sendsHere = inet.sendsHere(call.struct(message, MSGHDR_SIZE), call);
      if (sendsHere && i > 0) {
        return -Errno.EOPNOTSUPP; // a mix of messages with and without an address
      }
      long result = sendMessage(call, message);
      if (result >= 0) {
        call.writeInt(message + MSGHDR_SIZE, (int) result);
        return 1; // A short count is allowed, and the caller sends the rest.
      }
      if (result != TrappedCall.PROCEED) {
        return result;
      }
    }
    return TrappedCall.PROCEED;
  }

  private long send(TrappedCall call, SockAddr to, Supplier<byte[]> data) {
    if (to.family() == Net.AF_NETLINK || to.family() < 0) {
      return TrappedCall.PROCEED;
    }
    if (to.family() == Net.AF_UNIX) {
      return unix.checkSend(call, to);
    }
    try (Socket socket = sockets.of(call)) {
      if (socket == null) {
        // Most likely TCP, but the copy of a UDP socket is lost too if it hides in a message.
        return -Errno.EISCONN;
      }
      // Only UDP looks at the address.
      return !socket.isInet() || !socket.isDatagram()
          ? TrappedCall.PROCEED
          : inet.send(call, socket, to.toInet(), data);
    }
  }

  private static byte[] datagram(TrappedCall call, long address, long length) {
    if (length < 0 || length >= Arena.MAX_BLOCK) {
      throw new Errno(Errno.EMSGSIZE);
    }
    return call.bytes(address, (int) length);
  }

  private static byte[] gather(TrappedCall call, long vector, long count) {
    if (count < 0 || count > UIO_MAXIOV) {
      throw new Errno(Errno.EMSGSIZE);
    }
    ByteBuffer parts = call.struct(vector, (int) count * IOVEC_SIZE);
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    while (parts.hasRemaining()) {
      all.writeBytes(datagram(call, parts.getLong(), parts.getLong()));
      if (all.size() >= Arena.MAX_BLOCK) {
        throw new Errno(Errno.EMSGSIZE);
      }
    }
    return all.toByteArray();
  }
}
