package dev.fence.net;

import io.netty.buffer.ByteBuf;

/** Tells by a proxy client's first byte whether it speaks SOCKS5, HTTP or neither. */
final class Greeting extends Session {
  private static final int SOCKS5 = 5;

  private final Wire client;
  private final Dialer dialer;
  private final Timeouts timeouts;
  private boolean over;

  private Greeting(Wire client, Dialer dialer, Timeouts timeouts) {
    this.client = client;
    this.dialer = dialer;
    this.timeouts = timeouts;
  }

  static void await(Wire client, Dialer dialer, Timeouts timeouts) {
    client.attach(new Greeting(client, dialer, timeouts));
    client.setTimer(timeouts.request(), client::closeNow);
  }

  @Override
  void advance() {
    if (over || (client.peek() == null && !client.isDrained())) {
      return;
    }
    over = true;
    int first = client.peek() instanceof ByteBuf bytes ? bytes.getByte(bytes.readerIndex()) : 0;
    if (first == SOCKS5) {
      SocksSession.start(client, dialer, timeouts);
    } else if (Character.isLetter(first) || first == '\r' || first == '\n') {
      HttpSession.start(client, dialer, timeouts);
    } else {
      client.finish();
    }
  }

  @Override
  void abort() {
    client.reset();
  }
}
