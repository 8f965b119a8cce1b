package dev.fence.http.protocol;

import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.Origin;
import dev.fence.net.http.RequestLoop;
import dev.fence.net.http.RequestTarget;
import dev.fence.net.http.Route;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.Host;
import dev.fence.text.Text;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpScheme;
import org.jspecify.annotations.Nullable;

/** Serves the requests on a connection or stream that is tied to one judged host. */
final class HostRequests extends RequestLoop {
  private final Route route;
  private final HttpScheme scheme;
  private final Origin origin;
  private final boolean ownsOrigin;

  private HostRequests(
      PullChannel client, Route route, HttpScheme scheme, Origin origin, boolean ownsOrigin) {
    super(client, route.timeouts());
    this.route = route;
    this.scheme = scheme;
    this.origin = origin;
    this.ownsOrigin = ownsOrigin;
  }

  /** Serves an HTTP/1.1 client, and closes the origin after it. */
  static void serveConnection(PullChannel client, Route route, HttpScheme scheme, Origin origin) {
    new HostRequests(client, route, scheme, origin, true).serveConnection(HostRequests::upgrades);
  }

  static void serveStream(PullChannel stream, Route route, HttpScheme scheme, Origin origin) {
    new HostRequests(stream, route, scheme, origin, false).serveStream();
  }

  /** The JDK's client offers h2c on every new connection. Taken up, it would hide the requests. */
  private static boolean upgrades(HttpMessage request) {
    return HttpCodecs.asksForUpgrade(request)
        && !request.headers().containsValue(HttpHeaderNames.UPGRADE, "h2c", true);
  }

  /** Returns whether a name that a client gave means the judged host. */
  static boolean isSame(@Nullable Host given, Host judged) {
    return given != null && (given.equals(judged) || (given.isLocal() && judged.isLocal()));
  }

  @Override
  protected void route(HttpRequest request) {
    if (!upgrades(request)) {
      request.headers().remove(HttpHeaderNames.UPGRADE);
    }
    RequestTarget target = target(request);
    forward(origin.open(request, target), request, target);
  }

  private RequestTarget target(HttpRequest request) {
    Endpoint authority = route.endpoint();
    for (String given : request.headers().getAll(HttpHeaderNames.HOST)) {
      authority = checked(given);
    }
    String uri = request.uri();
    RequestTarget parsed =
        RequestTarget.parse(
            uri.startsWith("/") ? scheme + "://" + RequestTarget.spell(authority) + uri : uri);
    if (parsed == null || request.method().equals(HttpMethod.CONNECT)) {
      throw new HttpFailure(HttpResponseStatus.BAD_REQUEST, "the request names no valid path");
    }
    if (!uri.startsWith("/")) {
      authority = checked(RequestTarget.spell(parsed.authority()));
    }
    // Whether the host is verified depends on the connection, never on what the request says.
    return new RequestTarget(scheme.equals(HttpScheme.HTTPS), authority, parsed.path());
  }

  /** Behind one address there are often many sites, and the {@code Host} header picks one. */
  private Endpoint checked(String given) {
    Endpoint judged = route.endpoint();
    Endpoint named = Endpoint.parse(given);
    if (named != null
        && isSame(named.host(), judged.host())
        && named.orPort(judged.port()).port() == judged.port()) {
      return named;
    }
    String why = "the request is for another host, " + Text.quoted(given);
    route.report(
        Verdict.forbid("default (" + why + ")", "connect to the host that the request is for"));
    throw new HttpFailure(HttpResponseStatus.MISDIRECTED_REQUEST, judged + ": " + why);
  }

  @Override
  protected void ended() {
    if (ownsOrigin) {
      origin.close();
    }
  }
}
