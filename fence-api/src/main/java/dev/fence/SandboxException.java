package dev.fence;

import org.jspecify.annotations.Nullable;

/**
 * The sandbox could not do what was asked. The message names the cause and the remedy.
 *
 * <p>A command that fails, is refused something or hits a limit is not an exception: see {@link
 * Result}.
 */
public final class SandboxException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Why the call failed. Later releases may add reasons. */
  public enum Reason {
    /** A rule, policy file, command or other argument is malformed. */
    INVALID_INPUT,
    /** The command's program does not exist. */
    PROGRAM_NOT_FOUND,
    /** The command's program exists, but cannot be executed. */
    PROGRAM_NOT_EXECUTABLE,
    /** No backend works on this host, or it cannot enforce a restriction of the policy. */
    UNSUPPORTED,
    /** The waiting thread was interrupted. Its interrupt flag is set. */
    INTERRUPTED,
    /** Anything else, such as a busy port or exhausted descriptors. */
    FAILED,
    /** A rollback would destroy what was changed from outside, so nothing was undone. */
    CONFLICT
  }

  private final Reason reason;

  /** Creates an exception with no cause. */
  public SandboxException(Reason reason, String message) {
    this(reason, message, null);
  }

  /** Creates an exception with a cause. */
  public SandboxException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Returns why the call failed. */
  public Reason reason() {
    return reason;
  }
}
