package dev.fence.net.http;

import io.netty.handler.codec.http.HttpRequest;
import java.util.concurrent.CompletableFuture;

/** Answers the requests that one client connection has for one host. Used on its event loop. */
public interface Origin {
  /**
   * Finds a place for one request, which is then sent to it. The future completes on the event
   * loop, or fails with an {@link HttpFailure}.
   */
  CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target);

  /** Closes the connections that it keeps. */
  void close();
}
