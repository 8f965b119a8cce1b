package dev.fence.http.protocol;

import dev.fence.net.http.Connector;
import dev.fence.net.http.Http1Origin;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.net.http.ServerEnd;
import dev.fence.net.http.TlsConnector;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpScheme;
import java.util.concurrent.CompletableFuture;

/** Chooses how to speak to a host: as the client does if the host can, and to a mock in plain. */
public final class HostOrigins {
  static final String HTTP1 = "http/1.1";
  static final String HTTP2 = "h2";

  private HostOrigins() {}

  public static Origin forHttp1(Route route, boolean secure) {
    return new Http1Origin(
        secure && !route.isMocked() ? new TlsConnector(route, HTTP1) : Connector.plain(route));
  }

  static Origin forHttp2(Route route, boolean secure) {
    return route.isMocked()
        ? new MockOrigin(route)
        : new Http2Origin(route, secure ? HttpScheme.HTTPS : HttpScheme.HTTP);
  }

  /** A mock has no ALPN to say what it speaks. Every one knows HTTP/1.1, unless it serves gRPC. */
  private static final class MockOrigin implements Origin {
    private final Origin http1;
    private final Origin http2;

    MockOrigin(Route route) {
      http1 = new Http1Origin(Connector.plain(route));
      http2 = new Http2Origin(route, HttpScheme.HTTP);
    }

    @Override
    public CompletableFuture<ServerEnd> open(HttpRequest request, RequestTarget target) {
      String type = request.headers().get(HttpHeaderNames.CONTENT_TYPE, "");
      return (type.matches("application/grpc([+;].*)?") ? http2 : http1).open(request, target);
    }

    @Override
    public void close() {
      http1.close();
      http2.close();
    }
  }
}
