package dev.fence.net.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.channel.Tunnel;
import dev.fence.net.dial.DialAttempt;
import dev.fence.net.dial.Dialer;
import dev.fence.rules.host.Endpoint;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** Serves one client of the HTTP proxy, request after request. */
public final class HttpProxyHandler extends ProtocolHandler {
  /** The connection to the last host, which further requests to that same host reuse. */
  private record Server(Endpoint endpoint, DialAttempt link, HttpCodecs.ResponseDecoder decoder) {}

  private final HttpCodecs.ResponseEncoder encoder = new HttpCodecs.ResponseEncoder();
  private final PullChannel client;
  private final Dialer dialer;
  private final Timeouts timeouts;
  private @Nullable Server server;
  private @Nullable HttpExchange exchange;
  private boolean dialing;
  private boolean reused;
  private boolean over;

  private HttpProxyHandler(PullChannel client, Dialer dialer, Timeouts timeouts) {
    this.client = client;
    this.dialer = dialer;
    this.timeouts = timeouts;
  }

  public static void start(PullChannel client, Dialer dialer, Timeouts timeouts) {
    HttpProxyHandler session = new HttpProxyHandler(client, dialer, timeouts);
    client.attach(session);
    client.useCodecs(new HttpCodecs.RequestDecoder(), session.encoder);
    session.awaitRequest();
    client.decodeInbox();
    session.wake();
  }

  private void awaitRequest() {
    exchange = null;
    client.setTimer(timeouts.request(), this::finish);
  }

  @Override
  protected void advance() {
    if (over || dialing) {
      return;
    }
    if (exchange != null) {
      react(exchange.advance());
      return;
    }
    if (server != null) {
      PullChannel idle = server.link().wire();
      if (idle.peek() != null || idle.isDrained()) {
        dropServer();
      }
    }
    Object message = client.poll();
    if (message != null) {
      ReferenceCountUtil.release(message);
      begin((HttpRequest) message);
    } else if (client.isDrained()) {
      finish();
    }
  }

  private void begin(HttpRequest request) {
    encoder.answers(request.method());
    if (request.decoderResult().cause() instanceof TooLongFrameException) {
      answer(HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "the request's head is too long");
      return;
    }
    RequestTarget target = RequestTarget.of(request);
    boolean unframed =
        request.headers().contains(HttpHeaderNames.TRANSFER_ENCODING)
            && (!HttpUtil.isTransferEncodingChunked(request)
                || request.headers().contains(HttpHeaderNames.CONTENT_LENGTH));
    if (HttpCodecs.isMalformed(request) || unframed || target == null) {
      answer(
          HttpResponseStatus.BAD_REQUEST,
          "this is a proxy; send a well-formed request for an http:// URL, or CONNECT host:port");
      return;
    }
    client.cancelTimer();
    boolean tunnel = request.method().equals(HttpMethod.CONNECT);
    reused = !tunnel && server != null && server.endpoint().equals(target.endpoint());
    if (reused && server != null) {
      forward(server, request, target);
      return;
    }
    dropServer();
    dialing = true;
    Endpoint endpoint = target.endpoint();
    var unused =
        dialer
            .dial(
                new DialAttempt.Request(endpoint.host().text(), endpoint.port(), 0, ""),
                tunnel ? Dialer.Traffic.BYTES : Dialer.Traffic.HTTP)
            .thenAccept(link -> dialed(link, request, target));
  }

  private void dialed(DialAttempt link, HttpRequest request, RequestTarget target) {
    dialing = false;
    if (link.outcome() != Outcome.CONNECTED) {
      answer(statusOf(link.outcome()), link.explanation());
    } else if (over || client.isFinishing()) {
      link.wire().reset();
    } else if (request.method().equals(HttpMethod.CONNECT)) {
      over = true;
      ReferenceCountUtil.release(client.poll()); // The end of the request.
      client.send(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK));
      Tunnel.join(client, link.wire(), timeouts.idle());
    } else {
      server = new Server(target.endpoint(), link, new HttpCodecs.ResponseDecoder());
      link.wire().useCodecs(server.decoder(), new HttpRequestEncoder());
      link.wire().attach(this);
      forward(server, request, target);
    }
  }

  private static HttpResponseStatus statusOf(Outcome outcome) {
    return switch (outcome) {
      case DENIED -> HttpResponseStatus.FORBIDDEN;
      case TIMED_OUT -> HttpResponseStatus.GATEWAY_TIMEOUT;
      case FAILED, CONNECTED -> HttpResponseStatus.BAD_GATEWAY;
    };
  }

  private void forward(Server to, HttpRequest request, RequestTarget target) {
    to.decoder().answers(request.method());
    exchange = new HttpExchange(client, to.link(), request, target);
    client.whenIdle(timeouts.idle(), this::timedOut);
    wake();
  }

  private void timedOut() {
    if (exchange != null && !exchange.hasAnswered()) {
      answer(HttpResponseStatus.GATEWAY_TIMEOUT, "the host did not answer in time");
    } else {
      client.closeNow();
      abort();
    }
  }

  private void react(HttpExchange.State state) {
    switch (state) {
      case RUNNING -> {}
      case REUSABLE, SERVER_SPENT -> {
        if (state == HttpExchange.State.SERVER_SPENT) {
          dropServer();
        }
        awaitRequest();
        wake();
      }
      case UPGRADED -> {
        over = true;
        if (server != null) {
          Tunnel.join(client, server.link().wire(), timeouts.idle());
        }
      }
      case UNANSWERED -> {
        // A server may close a kept connection at any time. Clients retry when they see the same.
        if (reused) {
          finish();
        } else {
          answer(HttpResponseStatus.BAD_GATEWAY, "the host closed the connection with no answer");
        }
      }
      case GARBLED -> answer(HttpResponseStatus.BAD_GATEWAY, "the host's answer is not valid HTTP");
      case UNAUTHORIZED ->
          answer(HttpResponseStatus.BAD_GATEWAY, "the next proxy answered with status 407");
      case LAST -> finish();
      case BROKEN -> abort();
    }
  }

  /** Gives an answer of the proxy's own, which is the last on this connection. */
  private void answer(HttpResponseStatus status, String why) {
    byte[] body = ("Fence: " + why + "\n").getBytes(UTF_8);
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
    response
        .headers()
        .set("Content-Type", "text/plain; charset=utf-8")
        .setInt("Content-Length", body.length)
        .set("X-Fence-Reason", why.replaceAll("[^ -~]", "?"))
        .set("Connection", "close");
    client.send(response);
    finish();
  }

  private void dropServer() {
    if (server != null) {
      PullChannel wire = server.link().wire();
      server = null;
      wire.closeNow();
      wire.finish();
    }
  }

  private void finish() {
    over = true;
    dropServer();
    client.finish();
  }

  @Override
  protected void abort() {
    over = true;
    if (server != null) {
      server.link().wire().reset();
    }
    client.reset();
  }
}
