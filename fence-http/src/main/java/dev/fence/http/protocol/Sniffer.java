package dev.fence.http.protocol;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells what a client speaks from its first bytes, or from the server's speaking first. */
final class Sniffer extends ProtocolHandler {
  enum Protocol {
    TLS,
    HTTP1,
    HTTP2,
    OTHER,
    /** The client left without a word. */
    NONE
  }

  private static final int ENOUGH = 32;
  private static final Pattern TLS_RECORD = Pattern.compile("\\x16\\x03");
  private static final Pattern HTTP2_PREFACE = Pattern.compile("PRI \\* HTTP/2");
  private static final Pattern REQUEST_LINE = Pattern.compile("[A-Z_-]{3,24} (/|\\* |https?://)");

  private final PullChannel client;
  private final Consumer<Protocol> found;
  private @Nullable PullChannel server;
  private boolean over;

  Sniffer(PullChannel client, Consumer<Protocol> found) {
    this.client = client;
    this.found = found;
  }

  void start(Duration idle) {
    client.attach(this);
    client.whenIdle(idle, client::closeNow);
    wake();
  }

  /** Listens to the server too, unless the answer is known by now. */
  void watch(PullChannel wire) {
    if (!over) {
      server = wire;
      wire.attach(this);
      wake();
    }
  }

  @Override
  protected void advance() {
    Protocol protocol = over ? null : decide();
    if (protocol != null) {
      over = true;
      client.attach(null);
      if (server != null) {
        server.attach(null);
      }
      found.accept(protocol);
    }
  }

  private @Nullable Protocol decide() {
    String start = client.lookAhead(ENOUGH);
    if (client.isDrained()) {
      return Protocol.NONE;
    }
    Matcher tls = TLS_RECORD.matcher(start);
    Matcher http2 = HTTP2_PREFACE.matcher(start);
    Matcher http1 = REQUEST_LINE.matcher(start);
    if (tls.lookingAt()) {
      return Protocol.TLS;
    }
    if (http2.lookingAt()) {
      return Protocol.HTTP2;
    }
    if (!http2.hitEnd() && http1.lookingAt()) {
      return Protocol.HTTP1;
    }
    boolean open = (tls.hitEnd() || http2.hitEnd() || http1.hitEnd()) && !client.hasInputEnded();
    return open && (server == null || !spokeFirst(server)) ? null : Protocol.OTHER;
  }

  /** An HTTP/2 server may send its settings at once. The first byte of that frame is zero. */
  private static boolean spokeFirst(PullChannel server) {
    return server.isDrained() || (server.peek() != null && !server.lookAhead(1).equals("\0"));
  }

  @Override
  protected void abort() {
    client.reset();
    if (server != null) {
      server.reset();
    }
  }
}
