package dev.fence.linux.supervisor.socket;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.network.BlockedCall;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import java.util.Map;
import java.util.WeakHashMap;

/** The calls that would block, and are tried again and again. */
final class BlockedCalls {
  private final Map<TrappedCall, BlockedCall> waiting = new WeakHashMap<>();

  /** Returns a handler's result, unless that is to wait and a signal or a timeout forbids it. */
  long unlessInterrupted(TrappedCall call, Socket socket, long result) {
    if (result != TrappedCall.RETRY) {
      return result;
    }
    int errno = socket.isInet() && !socket.isDatagram() ? Errno.EINPROGRESS : Errno.EAGAIN;
    long interruption =
        waiting.computeIfAbsent(call, first -> new BlockedCall(socket, errno)).interruption(call);
    return interruption == 0 ? result : interruption;
  }
}
