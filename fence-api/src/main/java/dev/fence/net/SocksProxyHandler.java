package dev.fence.net;

import dev.fence.Connection.Outcome;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.dial.DialAttempt;
import dev.fence.net.dial.Dialer;
import dev.fence.net.http.Route;
import io.netty.handler.codec.socksx.v5.DefaultSocks5CommandResponse;
import io.netty.handler.codec.socksx.v5.DefaultSocks5InitialResponse;
import io.netty.handler.codec.socksx.v5.Socks5AddressType;
import io.netty.handler.codec.socksx.v5.Socks5AuthMethod;
import io.netty.handler.codec.socksx.v5.Socks5CommandRequest;
import io.netty.handler.codec.socksx.v5.Socks5CommandRequestDecoder;
import io.netty.handler.codec.socksx.v5.Socks5CommandStatus;
import io.netty.handler.codec.socksx.v5.Socks5CommandType;
import io.netty.handler.codec.socksx.v5.Socks5InitialRequest;
import io.netty.handler.codec.socksx.v5.Socks5InitialRequestDecoder;
import io.netty.handler.codec.socksx.v5.Socks5ServerEncoder;

/** Serves one SOCKS5 client: no authentication, and {@code CONNECT} only. */
final class SocksProxyHandler extends ProtocolHandler {
  private final PullChannel client;
  private final Dialer dialer;
  private final Timeouts timeouts;
  private boolean asked;

  private SocksProxyHandler(PullChannel client, Dialer dialer, Timeouts timeouts) {
    this.client = client;
    this.dialer = dialer;
    this.timeouts = timeouts;
  }

  static void start(PullChannel client, Dialer dialer, Timeouts timeouts) {
    SocksProxyHandler session = new SocksProxyHandler(client, dialer, timeouts);
    client.attach(session);
    // Each decoder passes on the bytes that follow its one message.
    client.useCodecs(
        new Socks5InitialRequestDecoder(),
        new Socks5CommandRequestDecoder(),
        Socks5ServerEncoder.DEFAULT);
    client.setTimer(timeouts.request(), session::abort);
    client.decodeInbox();
    session.wake();
  }

  @Override
  protected void advance() {
    Object message;
    while (!asked && (message = client.poll()) != null) {
      if (HttpCodecs.isMalformed(message)) {
        client.finish();
      } else if (message instanceof Socks5InitialRequest greeting) {
        greet(greeting);
      } else {
        connect((Socks5CommandRequest) message);
      }
    }
    if (!asked && client.isDrained()) {
      client.finish();
    }
  }

  private void greet(Socks5InitialRequest greeting) {
    if (greeting.authMethods().contains(Socks5AuthMethod.NO_AUTH)) {
      client.send(new DefaultSocks5InitialResponse(Socks5AuthMethod.NO_AUTH));
    } else {
      client.send(new DefaultSocks5InitialResponse(Socks5AuthMethod.UNACCEPTED));
      client.finish();
    }
  }

  private void connect(Socks5CommandRequest request) {
    asked = true;
    if (!request.type().equals(Socks5CommandType.CONNECT)) {
      reply(Socks5CommandStatus.COMMAND_UNSUPPORTED);
      client.finish();
      return;
    }
    client.cancelTimer();
    var unused =
        dialer
            .dial(
                new DialAttempt.Request(request.dstAddr(), request.dstPort(), 0, ""),
                Dialer.Traffic.BYTES)
            .thenAccept(this::dialed);
  }

  private void dialed(DialAttempt link) {
    reply(
        switch (link.outcome()) {
          case CONNECTED -> Socks5CommandStatus.SUCCESS;
          case DENIED -> Socks5CommandStatus.FORBIDDEN;
          case TIMED_OUT -> Socks5CommandStatus.TTL_EXPIRED;
          case FAILED -> Socks5CommandStatus.HOST_UNREACHABLE;
        });
    if (link.outcome() == Outcome.CONNECTED) {
      new Route(dialer, link, timeouts).join(client);
    } else {
      client.finish();
    }
  }

  private void reply(Socks5CommandStatus status) {
    client.send(new DefaultSocks5CommandResponse(status, Socks5AddressType.IPv4));
  }

  @Override
  protected void abort() {
    client.reset();
  }
}
