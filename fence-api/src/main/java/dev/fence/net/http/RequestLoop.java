package dev.fence.net.http;

import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.http.ServerEnd.Release;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.util.ReferenceCountUtil;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Serves one HTTP client, request after request. A subclass says where each one goes. */
public abstract class RequestLoop extends ProtocolHandler {
  protected final PullChannel client;
  protected final Timeouts timeouts;
  private HttpCodecs.@Nullable ResponseEncoder encoder;
  private @Nullable ServerEnd server;
  private @Nullable HttpExchange exchange;
  private boolean routing;
  private boolean over;

  protected RequestLoop(PullChannel client, Timeouts timeouts) {
    this.client = client;
    this.timeouts = timeouts;
  }

  /** Leads, now or later, to {@link #forward}, {@link #answer} or {@link #leave}. */
  protected abstract void route(HttpRequest request);

  /** Releases what was kept for further requests. */
  protected abstract void ended();

  /** Starts on a connection, on which these requests may switch to another protocol. */
  protected final void serveConnection(Predicate<HttpMessage> upgrades) {
    encoder = new HttpCodecs.ResponseEncoder();
    client.attach(this);
    client.useCodecs(new HttpCodecs.RequestDecoder(upgrades), encoder);
    awaitRequest();
    client.decodeInbox();
    wake();
  }

  /** Starts on an HTTP/2 stream, which has its codec. */
  protected final void serveStream() {
    client.attach(this);
  }

  private void awaitRequest() {
    exchange = null;
    if (encoder == null) {
      finish();
    } else {
      client.setTimer(timeouts.request(), this::finish);
    }
  }

  @Override
  protected final void advance() {
    if (over || routing) {
      return;
    }
    try {
      if (exchange != null) {
        react(exchange.advance());
      } else if (client.poll() instanceof HttpRequest request) {
        ReferenceCountUtil.release(request);
        begin(request);
      } else if (client.isDrained()) {
        finish();
      }
    } catch (HttpFailure failure) {
      fail(failure);
    }
  }

  private void begin(HttpRequest request) {
    if (encoder != null) {
      encoder.answers(request.method());
    }
    if (request.decoderResult().cause() instanceof TooLongFrameException) {
      throw new HttpFailure(
          HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "the request's head is too long");
    }
    boolean unframed =
        request.headers().contains(HttpHeaderNames.TRANSFER_ENCODING)
            && (!HttpUtil.isTransferEncodingChunked(request)
                || request.headers().contains(HttpHeaderNames.CONTENT_LENGTH));
    if (HttpCodecs.isMalformed(request) || unframed) {
      throw new HttpFailure(HttpResponseStatus.BAD_REQUEST, "the request is not well-formed HTTP");
    }
    client.cancelTimer();
    routing = true;
    route(request);
  }

  /** Sends a request on, once there is a place for it. */
  protected final void forward(
      CompletableFuture<ServerEnd> place, HttpRequest request, RequestTarget target) {
    var unused =
        place
            .thenAccept(found -> start(found, request, target))
            .exceptionally(
                failure -> {
                  answer(HttpFailure.of(failure));
                  return null;
                });
  }

  private void start(ServerEnd found, HttpRequest request, RequestTarget target) {
    routing = false;
    server = found;
    if (over || client.isFinishing()) {
      abort();
      return;
    }
    found.attach(this);
    exchange = new HttpExchange(client, found, request, target);
    client.whenIdle(encoder == null ? Timeouts.DEFAULT.idle() : timeouts.idle(), this::timedOut);
    wake();
  }

  private void timedOut() {
    if (exchange != null && exchange.hasAnswered()) {
      client.closeNow();
    }
    fail(new HttpFailure(HttpResponseStatus.GATEWAY_TIMEOUT, "the host did not answer in time"));
  }

  private void fail(HttpFailure failure) {
    if (exchange != null && exchange.hasAnswered()) {
      abort();
    } else {
      answer(failure);
    }
  }

  private void react(HttpExchange.State state) {
    switch (state) {
      case RUNNING -> {}
      case REUSABLE, SERVER_SPENT -> {
        release(state == HttpExchange.State.REUSABLE ? Release.KEEP : Release.CLOSE);
        awaitRequest();
        wake();
      }
      case UPGRADED -> {
        leave();
        if (server != null) {
          server.upgrade(client, timeouts.idle());
        }
      }
      case UNANSWERED -> {
        // A server may close a kept connection at any time. Clients retry when they see the same.
        if (server == null || !server.isReused() || encoder == null) {
          throw HttpFailure.badGateway("the host closed the connection with no answer");
        }
        finish();
      }
      case GARBLED -> throw HttpFailure.badGateway("the host's answer is not valid HTTP");
      case UNAUTHORIZED -> throw HttpFailure.badGateway("the next proxy answered with status 407");
      case LAST -> finish();
      case BROKEN -> abort();
    }
  }

  /** Gives an answer of the proxy's own, which is the last on this connection. */
  protected final void answer(HttpFailure failure) {
    client.send(failure.response());
    finish();
  }

  /** Stops serving, and leaves the client's connection to the caller. */
  protected final void leave() {
    over = true;
    ended();
  }

  private void release(Release how) {
    ServerEnd released = server;
    server = null;
    if (released != null) {
      released.release(how);
    }
  }

  private void finish() {
    release(Release.CLOSE);
    leave();
    client.finish();
  }

  @Override
  protected final void abort() {
    release(Release.RESET);
    leave();
    client.reset();
  }
}
