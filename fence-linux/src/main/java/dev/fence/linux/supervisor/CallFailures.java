package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.spi.Refusal;
import dev.fence.task.Log;
import org.jspecify.annotations.Nullable;

/** Turns whatever goes wrong in the check of a call into a denial and a report. Thread-safe. */
final class CallFailures {
  private static final Log LOG = Log.of(CallFailures.class);

  private volatile @Nullable Throwable last;

  @Nullable Throwable last() {
    return last;
  }

  /** Returns the negated errno with which to end a call whose handler threw. */
  long answer(TrappedCall call, Throwable failure) {
    if (failure instanceof Errno errno
        && errno.number != Errno.ENFILE
        && errno.number != Errno.EMFILE) {
      return -errno.number;
    }
    try {
      call.report(refusal(call.syscall.kernelName(), failure));
    } catch (Errno callerHasGone) {
      return -callerHasGone.number;
    }
    return failure instanceof Errno errno ? -errno.number : -Errno.EPERM;
  }

  /** Warns once, or a command that repeats the call could flood the application's log. */
  Refusal refusal(String target, Throwable failure) {
    if (last != null) {
      LOG.debug("The supervisor failed to check another call", failure);
    } else {
      LOG.warn("The supervisor failed to check a call, and denied it", failure);
    }
    last = failure;
    boolean explained = failure instanceof Errno || failure instanceof IllegalStateException;
    Verdict verdict =
        Verdict.forbid(
            "the supervisor's failure",
            explained ? String.valueOf(failure.getMessage()) : failure.toString());
    return Refusal.of(Violation.Kind.FAILURE, "call", target, verdict);
  }
}
