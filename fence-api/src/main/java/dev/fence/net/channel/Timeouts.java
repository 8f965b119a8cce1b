package dev.fence.net.channel;

import java.time.Duration;

/**
 * How long a gateway waits.
 *
 * @param connect for the lookup, the connection and another proxy's answer together
 * @param request for the whole head of a proxy client's next request
 * @param idle while nothing moves on a proxy client's connection; zero for ever
 */
public record Timeouts(Duration connect, Duration request, Duration idle) {
  /** A silent connection is left alone, as a debugger's or a database's may be for hours. */
  public static final Timeouts DEFAULT =
      new Timeouts(Duration.ofSeconds(30), Duration.ofSeconds(60), Duration.ZERO);
}
