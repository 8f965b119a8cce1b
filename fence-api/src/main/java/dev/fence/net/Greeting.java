package dev.fence.net;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.dial.Dialer;
import dev.fence.net.http.HttpProxyHandler;
import io.netty.buffer.ByteBuf;

/** Tells by a proxy client's first byte whether it speaks SOCKS5, HTTP or neither. */
final class Greeting extends ProtocolHandler {
  private static final int SOCKS5 = 5;

  private final PullChannel client;
  private final Dialer dialer;
  private final Timeouts timeouts;
  private boolean over;

  private Greeting(PullChannel client, Dialer dialer, Timeouts timeouts) {
    this.client = client;
    this.dialer = dialer;
    this.timeouts = timeouts;
  }

  static void await(PullChannel client, Dialer dialer, Timeouts timeouts) {
    client.attach(new Greeting(client, dialer, timeouts));
    client.setTimer(timeouts.request(), client::closeNow);
  }

  @Override
  protected void advance() {
    if (over || (client.peek() == null && !client.isDrained())) {
      return;
    }
    over = true;
    int first = client.peek() instanceof ByteBuf bytes ? bytes.getByte(bytes.readerIndex()) : 0;
    if (first == SOCKS5) {
      SocksProxyHandler.start(client, dialer, timeouts);
    } else if (Character.isLetter(first) || first == '\r' || first == '\n') {
      HttpProxyHandler.start(client, dialer, timeouts);
    } else {
      client.finish();
    }
  }

  @Override
  protected void abort() {
    client.reset();
  }
}
