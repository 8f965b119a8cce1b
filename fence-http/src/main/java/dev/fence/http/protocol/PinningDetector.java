package dev.fence.http.protocol;

import dev.fence.net.http.Route;
import dev.fence.policy.Verdict;
import dev.fence.rules.host.Endpoint;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLException;

/**
 * Reports a client that turns our certificate down. Some send an alert. Others finish the
 * handshake, check their pin and hang up, which a client's spare connection also does; but then
 * another connection to that host was used meanwhile. Thread-safe.
 */
final class PinningDetector {
  private static final int MAX_HOSTS = 1024;

  /** A client that stays longer than this had no objection. */
  private static final Duration CHECK_TIME = Duration.ofSeconds(10);

  private final Map<Endpoint, Long> lastAcceptedNanos = new ConcurrentHashMap<>();

  void accepted(Route route) {
    if (lastAcceptedNanos.size() > MAX_HOSTS) {
      lastAcceptedNanos.clear();
    }
    lastAcceptedNanos.put(route.endpoint(), System.nanoTime());
  }

  /** Notes that a handshake failed. */
  void brokeOff(Route route, long startNanos, Throwable failure) {
    if (failure instanceof SSLException) {
      report(route, "broke off the handshake: " + failure.getMessage());
    } else {
      left(route, startNanos);
    }
  }

  /** Notes that a client hung up before it sent any data. */
  void left(Route route, long startNanos) {
    long accepted = lastAcceptedNanos.getOrDefault(route.endpoint(), startNanos - 1);
    if (accepted - startNanos < 0 && System.nanoTime() - startNanos < CHECK_TIME.toNanos()) {
      report(route, "hung up when it saw our certificate");
    }
  }

  private static void report(Route route, String what) {
    route.report(
        Verdict.forbid(
            "certificate pinning (the client " + what + ")",
            "the client pins the host's certificate or has roots of its own; turn that off, or let"
                + " it trust the file in $SSL_CERT_FILE"));
  }
}
