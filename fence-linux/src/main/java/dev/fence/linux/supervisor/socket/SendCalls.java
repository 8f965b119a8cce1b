package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.network.CallerSockets;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sends a command's datagrams, on our copy of its socket and to the address that was judged. The
 * command may send one itself only if it names no address, and the kernel would refuse one that
 * another thread put there meanwhile.
 */
final class SendCalls {
  /** MSG_OOB, MSG_DONTROUTE, MSG_EOR, MSG_CONFIRM and MSG_MORE. */
  private static final int PASSED_FLAGS = 0x1 | 0x4 | 0x80 | 0x800 | 0x8000;

  private final CallerSockets sockets;
  private final UnixSockets unix;
  private final InetSockets inet;
  private final BlockedCalls blocked;
  private final SocketCalls.KernelHolds kernel;

  SendCalls(
      CallerSockets sockets,
      UnixSockets unix,
      InetSockets inet,
      BlockedCalls blocked,
      SocketCalls.KernelHolds kernel) {
    this.sockets = sockets;
    this.unix = unix;
    this.inet = inet;
    this.blocked = blocked;
    this.kernel = kernel;
  }

  long handle(TrappedCall call) {
    String protocol = CallerSockets.protocol(call);
    boolean udp = protocol.startsWith("UDP");
    if (!udp && !protocol.equals("UNIX")) {
      return TrappedCall.PROCEED; // Streams and netlink cannot be steered to another socket.
    }
    int count = call.syscall == Syscall.SENDMMSG ? messageCount(call) : 1;
    boolean named = false;
    for (int i = 0; i < count && !named; i++) {
      named = message(call, i).isNamed();
    }
    if (!named && (udp ? kernel.udp() : kernel.unix())) {
      return TrappedCall.PROCEED;
    }
    try (Socket socket = socketFor(call, udp, named)) {
      if (socket == null || !socket.isDatagram()) {
        return TrappedCall.PROCEED;
      }
      if (!socket.isInet() && socket.family() != Net.AF_UNIX) {
        return -Errno.EBADF; // It has been swapped, and netlink would take us for the sender.
      }
      long result =
          call.syscall == Syscall.SENDMMSG
              ? sendEach(call, socket, count)
              : send(call, socket, message(call, 0));
      return blocked.unlessInterrupted(call, socket, result);
    }
  }

  private static int messageCount(TrappedCall call) {
    return (int) Math.min(Integer.toUnsignedLong(call.intArg(2)), Message.UIO_MAXIOV);
  }

  private static Message message(TrappedCall call, int index) {
    return call.syscall == Syscall.SENDTO
        ? Message.ofArguments(call, call.arg(4), call.intArg(5))
        : Message.at(call, call.arg(1) + (long) index * Message.MMSGHDR_SIZE);
  }

  /** Without pidfd_getfd there is no copy of a socketpair's end, or of a socket that connected. */
  private @Nullable Socket socketFor(TrappedCall call, boolean udp, boolean named) {
    Socket socket = sockets.of(call);
    if (socket == null && udp) {
      throw new Errno(Errno.EPERM); // The copy is lost if the socket hides in a message.
    }
    // Such an end has no name, so the receiver cannot tell it from a new socket.
    return socket == null && named && isUnixDatagram(call) ? sockets.unnamedLike(call) : socket;
  }

  private static boolean isUnixDatagram(TrappedCall call) {
    String inode = Long.toString(CallerSockets.inode(call));
    return Fs.read(call.proc("net/unix"))
        .lines()
        .map(line -> line.split(" +", -1))
        .noneMatch(row -> row.length > 6 && row[6].equals(inode) && !row[4].equals("0002"));
  }

  /** A short count is allowed. The caller then sends the rest, and gets the next one's error. */
  private long sendEach(TrappedCall call, Socket socket, int count) {
    int sent = 0;
    try {
      String firstPath = count == 0 ? "" : pathIn(call, socket, message(call, 0));
      for (; sent < count; sent++) {
        Message message = message(call, sent);
        String path = pathIn(call, socket, message);
        if (!path.isEmpty() && !path.equals(firstPath)) {
          break; // The broker has looked up only the first message's path.
        }
        long result = send(call, socket, message);
        if (result < 0) {
          return sent > 0 ? sent : result;
        }
        long header = call.arg(1) + (long) sent * Message.MMSGHDR_SIZE;
        call.writeInt(header + Message.MSGHDR_SIZE, (int) result);
      }
    } catch (Errno e) {
      if (sent == 0) {
        throw e;
      }
    }
    return sent;
  }

  private static String pathIn(TrappedCall call, Socket socket, Message message) {
    SockAddr to = socket.isInet() ? SockAddr.NONE : message.readAddress(call);
    return to.family() == Net.AF_UNIX && UnixSockets.isPath(to) ? to.toUnix() : "";
  }

  private long send(TrappedCall call, Socket socket, Message message) {
    int flags = call.intArg(call.syscall == Syscall.SENDMSG ? 2 : 3);
    byte[] data = message.readData(call);
    ToLongFunction<SockAddr> sender =
        to -> {
          try (ControlMessages control = new ControlMessages(call, sockets.copiesDescriptors())) {
            byte[] translated = control.translate(message.readControl(call), socket);
            call.revalidate();
            return Net.send(socket.fd(), data, to, translated, flags & PASSED_FLAGS);
          }
        };
    SockAddr named = message.readAddress(call);
    long result;
    if (!message.isNamed()) {
      result = sender.applyAsLong(SockAddr.NONE);
    } else if (socket.isInet()) {
      result = inet.send(call, socket, named, data, sender);
    } else {
      result = unix.send(call, named, sender);
    }
    boolean waits = result == -Errno.EAGAIN && (flags & Net.MSG_DONTWAIT) == 0;
    return waits && socket.isBlocking() ? TrappedCall.RETRY : result;
  }
}
