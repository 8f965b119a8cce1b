package dev.fence.net.http;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Tunnel;
import dev.fence.rules.host.ProxyUrl;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of one exchange: a connection, a stream, a recording, or a filter in front of
 * one. It takes a request's head and then its content, and gives the response in the same way. The
 * methods that {@link PullChannel} also has mean the same.
 */
public interface ServerEnd {
  /** What becomes of the connection after an exchange. */
  enum Release {
    KEEP,
    CLOSE,
    RESET
  }

  void attach(ProtocolHandler owner);

  boolean canTake();

  void queue(Object message);

  void flush();

  /**
   * Takes the next part of the response.
   *
   * @throws HttpFailure if the client is to get an error instead
   */
  @Nullable Object poll();

  boolean isDrained();

  boolean hasFailed();

  /** Ends the exchange. Either this or {@link #upgrade} is called, once. */
  void release(Release how);

  /** Returns the connection, after a response that switched protocols. */
  PullChannel upgradedWire();

  /** Ends the exchange by joining the client to the connection. */
  default void upgrade(PullChannel client, Duration idle) {
    Tunnel.join(client, upgradedWire(), idle);
  }

  /** Moves a part of the body to the client inside the kernel, if nobody needs to see it. */
  default void spliceTo(PullChannel client) {}

  /** Returns whether the connection had been idle, so that the server may just have closed it. */
  default boolean isReused() {
    return false;
  }

  /** Returns the proxy at the other end, if it takes requests rather than a tunnel. */
  default @Nullable ProxyUrl proxy() {
    return null;
  }
}
