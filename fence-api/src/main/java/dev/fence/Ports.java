package dev.fence;

import dev.fence.text.Text;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** What a process and a session both tell about their ports. */
final class Ports {
  private static final long POLL_MILLIS = 10;

  private Ports() {}

  static InetSocketAddress hostAddress(Map<Integer, InetSocketAddress> exposed, int port) {
    InetSocketAddress address = exposed.get(port);
    if (address == null) {
      throw Text.invalid("port", Integer.toString(port), "expose it first with exposePort");
    }
    return address;
  }

  static boolean await(BooleanSupplier listening, BooleanSupplier ended, Duration timeout)
      throws InterruptedException {
    long start = System.nanoTime();
    while (!listening.getAsBoolean()) {
      if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) >= 0
          || ended.getAsBoolean()) {
        return false;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return true;
  }
}
