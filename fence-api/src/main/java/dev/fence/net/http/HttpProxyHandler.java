package dev.fence.net.http;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.dial.DialAttempt;
import dev.fence.net.dial.Dialer;
import dev.fence.rules.host.Endpoint;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** Serves one client of the HTTP proxy. */
public final class HttpProxyHandler extends RequestLoop {
  /** The last host, whose connection further requests to that same host reuse. */
  private record Server(Route route, boolean secure, Origin origin) {}

  private final Dialer dialer;
  private @Nullable Server server;

  private HttpProxyHandler(PullChannel client, Dialer dialer, Timeouts timeouts) {
    super(client, timeouts);
    this.dialer = dialer;
  }

  public static void start(PullChannel client, Dialer dialer, Timeouts timeouts) {
    new HttpProxyHandler(client, dialer, timeouts).serveConnection(HttpCodecs::asksForUpgrade);
  }

  @Override
  protected void route(HttpRequest request) {
    RequestTarget target = RequestTarget.of(request);
    if (target == null) {
      throw new HttpFailure(
          HttpResponseStatus.BAD_REQUEST,
          "this is a proxy; ask for an http:// or https:// URL, or send CONNECT host:port");
    }
    boolean tunnel = request.method().equals(HttpMethod.CONNECT);
    Endpoint endpoint = target.endpoint();
    if (!tunnel
        && server != null
        && server.route().endpoint().equals(endpoint)
        && server.secure() == target.secure()) {
      forward(server.origin().open(request, target), request, target);
      return;
    }
    ended();
    var unused =
        dialer
            .dial(
                new DialAttempt.Request(endpoint.host().text(), endpoint.port(), 0, ""),
                tunnel || target.secure() ? Dialer.Traffic.BYTES : Dialer.Traffic.HTTP)
            .thenAccept(link -> dialed(link, request, target));
  }

  private void dialed(DialAttempt link, HttpRequest request, RequestTarget target) {
    if (link.outcome() != Outcome.CONNECTED) {
      answer(HttpFailure.of(link));
    } else if (client.isFinishing()) {
      link.abandon();
    } else if (request.method().equals(HttpMethod.CONNECT)) {
      leave();
      ReferenceCountUtil.release(client.poll()); // The end of the request.
      client.send(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK));
      new Route(dialer, link, timeouts).join(client);
    } else {
      Route route = new Route(dialer, link, timeouts);
      server = new Server(route, target.secure(), origin(route, target.secure()));
      forward(server.origin().open(request, target), request, target);
    }
  }

  /** Some clients, such as axios, send an https URL and leave TLS to the proxy. */
  private static Origin origin(Route route, boolean secure) {
    Interceptor interceptor = route.interceptor();
    if (interceptor != null && interceptor.covers(route)) {
      return interceptor.origin(route, secure);
    }
    return new Http1Origin(secure ? new TlsConnector(route) : Connector.plain(route));
  }

  @Override
  protected void ended() {
    if (server != null) {
      server.origin().close();
      server.route().close();
      server = null;
    }
  }
}
