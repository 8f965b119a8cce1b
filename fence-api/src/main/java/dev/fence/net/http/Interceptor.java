package dev.fence.net.http;

import dev.fence.net.channel.PullChannel;
import dev.fence.spi.Interception;
import javax.net.ssl.SSLContext;

/** Takes part in the HTTP traffic to some hosts. It is called on event loops. */
public interface Interceptor extends Interception {
  /** Returns whether it wants the connections along a route, whose host has been allowed. */
  boolean covers(Route route);

  /** Takes over a client that believes itself connected to the route's host. */
  void serve(PullChannel client, Route route);

  /** Returns what answers the requests that a proxy client sends along a covered route. */
  Origin origin(Route route, boolean secure);

  /** Returns the context that verifies real hosts. */
  SSLContext trust();
}
