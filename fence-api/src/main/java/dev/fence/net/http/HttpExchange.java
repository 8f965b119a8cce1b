package dev.fence.net.http;

import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.PullChannel;
import dev.fence.rules.host.ProxyUrl;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Forwards one HTTP request and its response, streaming both bodies at once. */
final class HttpExchange {
  enum State {
    RUNNING,
    /** Done, and both connections can take another request. */
    REUSABLE,
    /** Done, and only the client's connection can. */
    SERVER_SPENT,
    /** Done, and neither can. */
    LAST,
    /** The connections now carry another protocol. */
    UPGRADED,
    /** The server left without a word. */
    UNANSWERED,
    /** The server's answer is no HTTP. */
    GARBLED,
    /** The next proxy wants credentials, which are not the client's to give. */
    UNAUTHORIZED,
    /** A message was cut short or malformed half-way. */
    BROKEN
  }

  private static final List<String> HOP_BY_HOP =
      List.of(
          "connection",
          "keep-alive",
          "proxy-connection",
          "proxy-authorization",
          "proxy-authenticate",
          "upgrade");

  /** Dropping one of these at a peer's word would let a body pass as the next request. */
  private static final Set<String> FRAMING = Set.of("content-length", "transfer-encoding");

  private final PullChannel client;
  private final ServerEnd server;
  private final boolean bodiless;
  private final boolean upgrade;
  private final boolean modernClient;
  private final boolean throughProxy;
  private boolean clientStays;
  private boolean serverStays;
  private boolean requestSent;
  private boolean endsByClosing;

  /** The status of the response now passing, or 0. */
  private int status;

  /** Sends the request's head. */
  HttpExchange(PullChannel client, ServerEnd server, HttpRequest request, RequestTarget target) {
    this.client = client;
    this.server = server;
    bodiless = request.method().equals(HttpMethod.HEAD);
    upgrade = HttpCodecs.asksForUpgrade(request);
    modernClient = request.protocolVersion().equals(HttpVersion.HTTP_1_1);
    // Whatever follows a request for an upgrade has not been decoded.
    clientStays = modernClient && HttpUtil.isKeepAlive(request) && !upgrade;
    throughProxy = server.proxy() != null;
    server.queue(rewritten(request, target, server.proxy()));
  }

  private HttpRequest rewritten(
      HttpRequest request, RequestTarget target, @Nullable ProxyUrl proxy) {
    HttpHeaders headers = request.headers();
    dropHopByHop(headers, upgrade);
    headers.set("Host", target.hostHeader());
    if (proxy == null) {
      return request.setUri(target.path());
    }
    proxy.authorization().ifPresent(value -> headers.set("Proxy-Authorization", value));
    return request.setUri("http://" + target.hostHeader() + target.path());
  }

  /** An upgrade keeps the headers that {@code Connection} names: they belong to its offer. */
  private static void dropHopByHop(HttpHeaders headers, boolean upgrading) {
    if (upgrading) {
      HOP_BY_HOP.stream().filter(name -> name.startsWith("proxy-")).forEach(headers::remove);
      return;
    }
    for (String named : String.join(",", headers.getAll("connection")).split(",", -1)) {
      String name = named.strip().toLowerCase(Locale.ROOT);
      if (!name.isEmpty() && !FRAMING.contains(name)) {
        headers.remove(name);
      }
    }
    HOP_BY_HOP.forEach(headers::remove);
  }

  boolean hasAnswered() {
    return status != 0;
  }

  State advance() {
    boolean intact = forwardRequest();
    server.flush();
    if (!intact) {
      return State.BROKEN;
    }
    Object message;
    while (client.canTake() && (message = server.poll()) != null) {
      State state = forwardResponse(message);
      if (state != State.RUNNING) {
        client.flush();
        return state;
      }
    }
    client.flush();
    server.spliceTo(client);
    if (server.isDrained()) {
      return hasAnswered() ? State.BROKEN : State.UNANSWERED;
    }
    return State.RUNNING;
  }

  private boolean forwardRequest() {
    Object content;
    while (!requestSent && server.canTake() && (content = client.poll()) != null) {
      if (HttpCodecs.isMalformed(content)) {
        ReferenceCountUtil.release(content);
        return false;
      }
      requestSent = content instanceof LastHttpContent;
      server.queue(content);
    }
    return !client.isDrained() || (requestSent && !client.hasFailed());
  }

  private State forwardResponse(Object message) {
    if (HttpCodecs.isMalformed(message)) {
      ReferenceCountUtil.release(message);
      return hasAnswered() ? State.BROKEN : State.GARBLED;
    }
    if (message instanceof HttpResponse head) {
      return forwardHead(head);
    }
    boolean last = message instanceof LastHttpContent;
    boolean interim = status < 200 && status != 101;
    if (interim && !modernClient) {
      ReferenceCountUtil.release(message);
    } else {
      client.queue(message);
    }
    if (!last || interim) {
      status = last ? 0 : status;
      return State.RUNNING;
    }
    if (status == 101) {
      return requestSent ? State.UPGRADED : State.BROKEN;
    }
    if (endsByClosing && server.hasFailed()) {
      return State.BROKEN;
    }
    if (!clientStays || !requestSent) {
      return State.LAST;
    }
    return serverStays ? State.REUSABLE : State.SERVER_SPENT;
  }

  private State forwardHead(HttpResponse head) {
    int code = head.status().code();
    if (code < 100 || (code == 101 && !upgrade)) {
      return State.GARBLED;
    }
    if (code == 407 && throughProxy) {
      return State.UNAUTHORIZED;
    }
    status = code;
    serverStays = HttpUtil.isKeepAlive(head);
    dropHopByHop(head.headers(), code == 101);
    if (code >= 200) {
      endsByClosing =
          !(bodiless || code == 204 || code == 304)
              && !HttpUtil.isContentLengthSet(head)
              && !HttpUtil.isTransferEncodingChunked(head);
      clientStays &= !endsByClosing;
      if (!modernClient) {
        // HTTP/1.0 has no chunks, and closing ends the body.
        HttpUtil.setTransferEncodingChunked(head, false);
      }
      if (!clientStays) {
        head.headers().set(HttpHeaderNames.CONNECTION, "close");
      }
    }
    if (code >= 200 || modernClient) {
      client.queue(head.setProtocolVersion(HttpVersion.HTTP_1_1));
    }
    return State.RUNNING;
  }
}
