package dev.fence.http.protocol;

import dev.fence.net.http.Connector;
import dev.fence.net.http.Http1Origin;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.net.http.ServerEnd;
import dev.fence.net.http.TlsConnector;
import dev.fence.net.http.WireEnd;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpScheme;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends requests as streams of one HTTP/2 connection, or by HTTP/1.1 if the host prefers that. */
final class Http2Origin implements Origin {
  private final Route route;
  private final HttpScheme scheme;
  private CompletableFuture<Void> connecting = CompletableFuture.completedFuture(null);
  private @Nullable Http2Connection connection;
  private @Nullable Http1Origin fallback;
  private boolean closed;

  /** Without TLS there is no way to ask, so the host is then taken to know HTTP/2. */
  Http2Origin(Route route, HttpScheme scheme) {
    this.route = route;
    this.scheme = scheme;
  }

  @Override
  public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
    boolean usable = fallback != null || (connection != null && connection.takesStreams());
    if (!usable && connecting.isDone()) {
      Connector connector =
          scheme.equals(HttpScheme.HTTPS)
              ? new TlsConnector(route, HostOrigins.HTTP2, HostOrigins.HTTP1)
              : Connector.plain(route);
      connecting = connector.connect().thenAccept(this::connected);
    }
    return connecting.thenCompose(ready -> begin(request, target));
  }

  private void connected(Connector.Connected made) {
    if (scheme.equals(HttpScheme.HTTP) || made.protocol().equals(HostOrigins.HTTP2)) {
      connection = Http2Connection.toHost(made.wire());
    } else {
      fallback = new Http1Origin(new TlsConnector(route, HostOrigins.HTTP1));
      fallback.adopt(made);
    }
    if (closed) {
      close();
    }
  }

  private CompletableFuture<ServerEnd> begin(HttpRequest request, RequestTarget target) {
    if (fallback != null) {
      return fallback.open(request, target);
    }
    if (connection == null || !connection.takesStreams()) {
      throw HttpFailure.badGateway("the host closed the connection with no answer");
    }
    return CompletableFuture.completedFuture(new WireEnd(connection.openStream(scheme)));
  }

  @Override
  public void close() {
    closed = true;
    if (fallback != null) {
      fallback.close();
    }
    if (connection != null) {
      connection.abort();
    }
  }
}
