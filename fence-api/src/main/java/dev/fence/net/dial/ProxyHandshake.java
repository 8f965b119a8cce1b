package dev.fence.net.dial;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.ProxyUrl;
import dev.fence.text.Text;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;

/** Asks another proxy for a tunnel, and settles a link by its answer. */
final class ProxyHandshake extends ProtocolHandler {
  private final PullChannel wire;
  private final DialAttempt link;
  private final ProxyUrl proxy;
  private final boolean proxyDecides;
  private int status;

  private ProxyHandshake(PullChannel wire, DialAttempt link, ProxyUrl proxy, boolean proxyDecides) {
    this.wire = wire;
    this.link = link;
    this.proxy = proxy;
    this.proxyDecides = proxyDecides;
  }

  /**
   * Sends the request.
   *
   * @param proxyDecides whether its refusal is the policy's, and so a violation
   */
  static void start(
      PullChannel wire, DialAttempt link, Endpoint target, ProxyUrl proxy, boolean proxyDecides) {
    HttpRequest request =
        new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.CONNECT, target.toString());
    request.headers().set(HttpHeaderNames.HOST, target.toString());
    proxy.authorization().ifPresent(v -> request.headers().set("Proxy-Authorization", v));
    HttpCodecs.ResponseDecoder decoder = new HttpCodecs.ResponseDecoder();
    decoder.answers(HttpMethod.CONNECT);
    wire.useCodecs(decoder, new HttpRequestEncoder());
    wire.attach(new ProxyHandshake(wire, link, proxy, proxyDecides));
    var unused =
        link.settled.thenRun(
            () -> {
              if (link.outcome() != Outcome.CONNECTED) {
                wire.reset();
              }
            });
    wire.send(request);
  }

  @Override
  protected void advance() {
    Object message;
    while (!link.settled.isDone() && (message = wire.poll()) != null) {
      ReferenceCountUtil.release(message);
      if (HttpCodecs.isMalformed(message)) {
        abort();
      } else if (message instanceof HttpResponse response) {
        status = response.status().code();
      } else if (message instanceof LastHttpContent && status >= 200) {
        answered();
      }
    }
    if (wire.isDrained()) {
      abort();
    }
  }

  private void answered() {
    if (status < 300) {
      wire.attach(null);
      wire.useCodecs();
      wire.meter().sent = 0;
      wire.meter().received = wire.bytesInInbox();
      link.connect(wire, null);
    } else if (status == 403 && proxyDecides) {
      String host = Text.quoted(link.request.host());
      link.deny(
          Verdict.notGranted("upstreamProxy(" + proxy + ")", "add allowDomain(" + host + ")"));
    } else {
      link.fail(
          status == 504 ? Outcome.TIMED_OUT : Outcome.FAILED,
          "the next proxy answered with status " + status);
    }
  }

  @Override
  protected void abort() {
    link.fail(Outcome.FAILED, "the next proxy gave no valid answer");
  }
}
