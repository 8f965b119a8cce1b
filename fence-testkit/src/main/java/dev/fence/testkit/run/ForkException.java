package dev.fence.testkit.run;

import org.jspecify.annotations.Nullable;

/** A fork did not run its tests to the end. It has no frames, which would only show the kit's. */
public final class ForkException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception. */
  public ForkException(String message, @Nullable Throwable cause) {
    super(message, cause, true, false);
  }
}
