package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.network.CallerSockets;
import dev.fence.linux.network.NameService;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import java.util.Arrays;

/**
 * Makes the name service's answers seem to come from the server that was asked, where it cannot
 * bind that server's address. Most resolvers drop any other answer. The kernel does all other
 * receiving, so nothing here guards anything.
 */
final class ReceiveCalls {
  private final CallerSockets sockets;
  private final NameService names;

  ReceiveCalls(CallerSockets sockets, NameService names) {
    this.sockets = sockets;
    this.names = names;
  }

  long handle(TrappedCall call) {
    boolean empty = call.syscall == Syscall.RECVMMSG && call.intArg(2) == 0;
    if (empty || !names.hasDiverted() || !names.hasDiverted(CallerSockets.inode(call))) {
      return TrappedCall.PROCEED;
    }
    int flags = call.intArg(call.syscall == Syscall.RECVMSG ? 2 : 3);
    try (Socket socket = sockets.of(call)) {
      if (socket == null) {
        return TrappedCall.PROCEED;
      }
      Message message =
          call.syscall == Syscall.RECVFROM
              ? Message.ofArguments(call, call.arg(4), call.struct(call.arg(5), 4).getInt())
              : Message.at(call, call.arg(1));
      Net.Datagram answer = names.takeAnswer(socket, flags & Net.MSG_PEEK);
      return answer == null ? TrappedCall.PROCEED : deliver(call, message, answer, flags);
    }
  }

  private static long deliver(TrappedCall call, Message message, Net.Datagram answer, int flags) {
    message.writeData(call, answer.data());
    int size = (flags & Net.MSG_TRUNC) != 0 ? answer.data().limit() : answer.data().position();
    byte[] from = (message.name() == 0 ? SockAddr.NONE : answer.from()).toBytes();
    int room = Math.max(0, message.nameLength());
    call.write(message.name(), Arrays.copyOf(from, Math.min(from.length, room)));
    if (call.syscall == Syscall.RECVFROM) {
      call.writeInt(call.arg(5), from.length);
      return size;
    }
    long header = call.arg(1);
    call.writeInt(header + Message.NAMELEN_OFFSET, from.length);
    call.write(header + Message.CONTROLLEN_OFFSET, new byte[Long.BYTES]);
    call.writeInt(header + Message.FLAGS_OFFSET, answer.data().hasRemaining() ? Net.MSG_TRUNC : 0);
    if (call.syscall == Syscall.RECVMSG) {
      return size;
    }
    call.writeInt(header + Message.MSGHDR_SIZE, size);
    return 1;
  }
}
