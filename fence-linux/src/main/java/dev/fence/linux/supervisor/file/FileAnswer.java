package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.policy.Verdict;
import dev.fence.spi.Refusal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the judge says to a call.
 *
 * @param errno 0 if the call may be performed
 * @param refusal what to report, if a rule is the cause of the error
 */
public record FileAnswer(int errno, @Nullable Refusal refusal) {
  public static final FileAnswer ALLOWED = new FileAnswer(0, null);

  /** Returns an error that the call would also meet outside, or that is not worth a report. */
  static FileAnswer error(int errno) {
    return new FileAnswer(errno, null);
  }

  static FileAnswer refused(Violation.Kind kind, String operation, String path, Verdict verdict) {
    return new FileAnswer(Errno.EACCES, Refusal.of(kind, operation, path, verdict));
  }

  public boolean allowed() {
    return errno == 0;
  }

  /** Returns this if it refuses, and the next check's answer otherwise. */
  FileAnswer then(Supplier<FileAnswer> next) {
    return allowed() ? next.get() : this;
  }
}
