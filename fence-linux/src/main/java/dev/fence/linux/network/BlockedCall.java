package dev.fence.linux.network;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.TrappedCall;
import java.util.concurrent.TimeUnit;

/**
 * A blocking connect or send that waits for us. Only a fatal signal ends such a wait, so this does
 * what the kernel would: it watches for the other signals, and for the end of SO_SNDTIMEO.
 */
public final class BlockedCall {
  static final long POLL_MILLIS = 20;

  /** The kernel turns this into EINTR or a restart, but only in a thread that has a signal. */
  private static final int ERESTARTSYS = 512;

  private static final long SIGCHLD = 1L << (17 - 1);

  private final long timeout;
  private final int errnoAtTimeout;
  private final long start = System.nanoTime();
  private long lastLook = start;
  private long sharedBefore;

  /** Starts the clock. */
  public BlockedCall(Socket socket, int errnoAtTimeout) {
    this.timeout = Net.sendTimeoutNanos(socket.fd());
    this.errnoAtTimeout = errnoAtTimeout;
  }

  /** Returns the negated errno with which the call must end now, or 0 if it may wait on. */
  public long interruption(TrappedCall call) {
    long now = System.nanoTime();
    if (timeout > 0 && now - start >= timeout) {
      return -errnoAtTimeout;
    }
    if (now - lastLook < TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS)) {
      return 0;
    }
    lastLook = now;
    int errno = signalled(call);
    return errno != 0 && timeout > 0 ? -Errno.EINTR : -errno;
  }

  private int signalled(TrappedCall call) {
    String status = Fs.read(call.proc("status"));
    long unblocked = ~signals(status, "SigBlk:");
    long shared = signals(status, "ShdPnd:") & unblocked;
    if ((signals(status, "SigPnd:") & unblocked) != 0
        || (shared != 0 && Proc.number(status, "Threads:") == 1)) {
      return ERESTARTSYS;
    }
    // Which thread a signal to the process has woken cannot be read. It is the first, unless that
    // blocks it, or for SIGCHLD the one that forked. One that is not stuck here takes it quickly.
    long untaken = shared & sharedBefore & ~SIGCHLD;
    sharedBefore = shared;
    if (untaken == 0 || call.thread == call.process()) {
      return untaken == 0 ? 0 : ERESTARTSYS;
    }
    String first = Fs.read("/proc/" + call.process() + "/status");
    return (untaken & signals(first, "SigBlk:")) != 0 ? Errno.EINTR : 0;
  }

  private static long signals(String status, String label) {
    return Long.parseUnsignedLong(Proc.field(status, label, "0"), 16);
  }
}
