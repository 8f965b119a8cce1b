package dev.fence.task;

import org.slf4j.LoggerFactory;

/**
 * A class's SLF4J logger, which does nothing unless the application has a provider.
 *
 * <p>A message, and the failure that goes with it, must hold no credential, no argument of a
 * command and no value of an environment variable.
 */
public final class Log {
  private final Class<?> owner;

  private Log(Class<?> owner) {
    this.owner = owner;
  }

  /** Returns the logger named after a class, loading nothing of SLF4J. */
  public static Log of(Class<?> owner) {
    return new Log(owner);
  }

  /** Records a decision. */
  public void debug(String message) {
    if (LogProvider.exists()) {
      LoggerFactory.getLogger(owner).debug(message);
    }
  }

  /** Records a failure that is part of normal operation, such as a peer that hung up. */
  public void debug(String message, Throwable failure) {
    if (LogProvider.exists()) {
      LoggerFactory.getLogger(owner).debug(message, failure);
    }
  }

  /** Records a failure that should not happen, and that has no caller to go to. */
  public void warn(String message, Throwable failure) {
    if (LogProvider.exists()) {
      LoggerFactory.getLogger(owner).warn(message, failure);
    }
  }
}
