package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.network.CallerSockets;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import java.net.InetSocketAddress;

/**
 * Decodes the socket calls. A connection is never checked and then left to the command, which could
 * change the address or the descriptor in between: it is made here, on the command's socket.
 */
public final class SocketCalls {
  /**
   * Whether the kernel would itself refuse a datagram that the command sent to an outside address.
   */
  public record KernelHolds(boolean udp, boolean unix) {}

  private final CallerSockets sockets;
  private final UnixSockets unix;
  private final InetSockets inet;
  private final boolean judgesInet;
  private final BlockedCalls blocked = new BlockedCalls();
  private final SendCalls sends;
  private final ReceiveCalls receives;

  public SocketCalls(
      CallerSockets sockets,
      UnixSockets unix,
      InetSockets inet,
      boolean judgesInet,
      KernelHolds kernel) {
    this.sockets = sockets;
    this.unix = unix;
    this.inet = inet;
    this.judgesInet = judgesInet;
    sends = new SendCalls(sockets, unix, inet, blocked, kernel);
    receives = new ReceiveCalls(sockets, inet.names());
  }

  public long handle(TrappedCall call) {
    return switch (call.syscall) {
      case SOCKET -> sockets.create(call);
      case CONNECT -> connect(call, call.socketAddress(call.arg(1), call.intArg(2)));
      case BIND -> bind(call, call.socketAddress(call.arg(1), call.intArg(2)));
      case LISTEN -> listen(call);
      case SENDTO, SENDMSG, SENDMMSG -> sends.handle(call);
      default -> receives.handle(call);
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
        return inet.connectDatagram(call, socket, address);
      } else if (socket.isInUse()) {
        result = socket.connectAgain();
      } else if (address.family() != socket.family()) {
        return -Errno.EAFNOSUPPORT;
      } else {
        result = connectAfresh(call, socket, address.toInet());
      }
      if (result == 0 && !socket.isDatagram()) {
        sockets.release(socket);
      }
      return blocked.unlessInterrupted(call, socket, result);
    }
  }

  /** A command may ask for the outcome of a non-blocking connect by connecting again. */
  private long connectAfresh(TrappedCall call, Socket socket, InetSocketAddress to) {
    int earlier = socket.takeError();
    if (earlier > 0) {
      socket.disconnect();
      return -earlier;
    }
    return inet.connect(call, socket, to);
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
}
