package dev.fence.examples;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Records an unchanged service's HTTPS call to its payment provider, and replays it when the
 * provider is gone. Its call to the database on this machine is blocked and reported.
 */
public final class Replay {
  private static final int SERVICE_PORT = 8080;

  private Replay() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path recording = Files.createTempFile("payments-", ".har");
    try {
      // A mock plays the provider here. For a real one, use allowDomain in place of mockHost.
      HttpServer provider = Demo.serve(0, () -> "approval " + System.nanoTime());
      try {
        order(
            "recorded",
            Sandbox.builder()
                .mockHost("api.payments.example", provider.getAddress())
                .recordHttp(recording));
      } finally {
        provider.stop(0);
      }
      order("replayed", Sandbox.builder().replayHttp(recording));
    } finally {
      Files.delete(recording);
    }
  }

  /** Starts the service, and places one order. */
  private static void order(String label, Sandbox.Builder builder)
      throws IOException, InterruptedException {
    try (ServerSocket database = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Sandbox sandbox = builder.allowLocalBinding().exposeOnFreePort(SERVICE_PORT).build()) {
      SandboxedProcess service =
          sandbox.start(Command.java(Orders.class, "" + database.getLocalPort()));
      if (!service.awaitPort(SERVICE_PORT, Duration.ofMinutes(1))) {
        throw new IOException("The service did not start: " + service.destroyForcibly().result());
      }
      int port = service.hostAddress(SERVICE_PORT).getPort();
      System.out.println(label + ": " + Demo.get("http://127.0.0.1:" + port + "/order"));

      service.destroy();
      service.result().violations().stream()
          .filter(violation -> !violation.harmless())
          .forEach(violation -> System.out.println("violation: " + violation));
      sandbox.unreplayedRequests().forEach(left -> System.out.println("never asked for: " + left));
    }
  }

  /** The service under test. It knows nothing of sandboxes or proxies. */
  static final class Orders {
    private Orders() {}

    public static void main(String[] args) throws IOException {
      Demo.serve(SERVICE_PORT, () -> charge() + ", " + store(Integer.parseInt(args[0])));
    }

    private static String charge() {
      try {
        return Demo.get("https://api.payments.example/charge");
      } catch (IOException failure) {
        return "not charged";
      }
    }

    private static String store(int databasePort) {
      try (Socket database = new Socket("127.0.0.1", databasePort)) {
        return "stored";
      } catch (IOException failure) {
        return "not stored";
      }
    }
  }
}
