package dev.fence.http.protocol;

import dev.fence.net.http.Route;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import dev.fence.spi.Refusal;
import io.netty.channel.ChannelFuture;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/**
 * Reports a client that turns our certificate down. Some send an alert. Others finish the
 * handshake, check their pin and hang up, which a client's spare connection also does; but then the
 * command had another connection to that host in use meanwhile. Thread-safe.
 */
final class PinningDetector {
  /** A client that stays longer than this had no objection. */
  private static final Duration CHECK_TIME = Duration.ofSeconds(10);

  /** A host, and a command, which is known by where its violations go. */
  private record Pair(Consumer<Refusal> command, Endpoint host) {}

  /** The connections of one pair, which are all on one event loop. */
  private static final class Usage {
    int open;
    int inUse;
    long everUsed;
  }

  private final Map<Pair, Usage> usages = new HashMap<>();

  /** Starts to watch a connection, until it is closed. */
  synchronized Watch watch(Route route, ChannelFuture closing) {
    Pair pair = new Pair(route.egress().refusals(), route.endpoint());
    Usage usage = usages.computeIfAbsent(pair, first -> new Usage());
    usage.open++;
    var unused = closing.addListener(closed -> forget(pair, usage));
    return new Watch(route, closing, usage);
  }

  private synchronized void forget(Pair pair, Usage usage) {
    if (--usage.open == 0) {
      usages.remove(pair);
    }
  }

  /** One connection. */
  static final class Watch {
    private final long startNanos = System.nanoTime();
    private final Route route;
    private final ChannelFuture closing;
    private final Usage usage;
    private final long endedBefore;

    private Watch(Route route, ChannelFuture closing, Usage usage) {
      this.route = route;
      this.closing = closing;
      this.usage = usage;
      endedBefore = usage.everUsed - usage.inUse;
    }

    /** Notes that the client went on after the handshake. */
    void accepted() {
      usage.everUsed++;
      usage.inUse++;
      var unused = closing.addListener(closed -> usage.inUse--);
    }

    /** Notes that the handshake failed. */
    void brokeOff(Throwable failure) {
      if (!(failure instanceof SSLException)) {
        left();
      } else if (!(failure instanceof SslHandshakeTimeoutException)) {
        report(
            "certificate pinning (the client broke off the handshake: "
                + failure.getMessage()
                + ")");
      }
    }

    /** Notes that the client hung up before it sent any data. */
    void left() {
      if (usage.everUsed == endedBefore && System.nanoTime() - startNanos < CHECK_TIME.toNanos()) {
        report("what looks like certificate pinning (the client hung up without a request)");
      }
    }

    private void report(String rule) {
      route.report(
          Verdict.forbid(
              rule,
              "if the client pins the host's certificate or has roots of its own, turn that off, or"
                  + " let it trust the file in $SSL_CERT_FILE"));
    }
  }
}
