package dev.fence.net.http;

import dev.fence.net.channel.PullChannel;
import dev.fence.rules.host.ProxyUrl;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes connections to one host that are ready for a first request. */
@FunctionalInterface
public interface Connector {
  /**
   * A connection.
   *
   * @param protocol what ALPN chose, or empty
   * @param proxy the proxy at the other end, if it takes requests rather than a tunnel
   */
  record Connected(PullChannel wire, String protocol, @Nullable ProxyUrl proxy) {}

  /** Returns a future that completes on the event loop, or fails with an {@link HttpFailure}. */
  CompletableFuture<Connected> connect();

  /** Returns a connector that uses no TLS. */
  static Connector plain(Route route) {
    return () -> route.connect().thenApply(link -> new Connected(link.wire(), "", link.proxy()));
  }
}
