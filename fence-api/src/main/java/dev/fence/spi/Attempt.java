package dev.fence.spi;

import dev.fence.Connection;
import dev.fence.text.Text;

/** A finished or refused connection, as listeners see it. */
public record Attempt(
    String host, int port, Outcome outcome, String rule, long bytesSent, long bytesReceived)
    implements Connection {

  @Override
  public String toString() {
    String target = port == 0 ? host : (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    String traffic =
        outcome == Outcome.CONNECTED
            ? ", " + bytesSent + " bytes sent, " + bytesReceived + " received"
            : "";
    return Text.printable(target + " " + outcome + ", " + rule + traffic);
  }
}
