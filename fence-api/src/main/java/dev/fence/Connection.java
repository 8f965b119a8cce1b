package dev.fence;

/**
 * One attempt to reach a host, told to a listener when it is over.
 *
 * <p>Only this library implements this interface, and later releases may add methods to it.
 */
public interface Connection {
  /** How an attempt ended. Later releases may add outcomes. */
  enum Outcome {
    /** It was allowed and made. */
    CONNECTED,
    /** The policy refused it. */
    DENIED,
    /** It was allowed, but the host did not answer in time. */
    TIMED_OUT,
    /** It was allowed, but the host was not found or turned it down. */
    FAILED
  }

  /** Returns the name or address that the client asked for, normalised. */
  String host();

  /** Returns the port that the client asked for, or 0 for a name lookup that was refused. */
  int port();

  /** Returns how the attempt ended. */
  Outcome outcome();

  /** Returns whether the policy allowed it. */
  default boolean allowed() {
    return outcome() != Outcome.DENIED;
  }

  /** Returns the rule that decided. */
  String rule();

  /** Returns the number of bytes carried from the client to the host. */
  long bytesSent();

  /** Returns the number of bytes carried from the host to the client. */
  long bytesReceived();
}
