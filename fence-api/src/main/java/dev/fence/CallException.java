package dev.fence;

/**
 * A call to a {@link JvmPool} gave no value: the function threw, its JVM ended or was ended by a
 * limit, or the reply was unusable. The pool goes on serving.
 *
 * <p>What the function threw arrives only as text, in the message. Its stack trace is in the
 * result's standard error.
 */
public final class CallException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Result result;

  CallException(String message, Result result) {
    super(message);
    this.result = result;
  }

  /** Returns how the call's JVM ended, what it printed and what it was refused. */
  public Result result() {
    return result;
  }
}
