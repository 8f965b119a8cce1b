package dev.fence.examples;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;

/**
 * Replays a request against an unchanged service. Its call to the payment provider goes to a mock,
 * and its call to the database on this machine is blocked and reported.
 */
public final class Replay {
  private static final int SERVICE_PORT = 8080;

  private Replay() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    HttpServer mock = Demo.serve(0, () -> "recorded approval");
    try (ServerSocket database = new ServerSocket(0, 1, mock.getAddress().getAddress());
        Sandbox sandbox =
            Sandbox.builder()
                .mapHost("api.payments.example", mock.getAddress())
                .allowLocalBinding()
                .exposeOnFreePort(SERVICE_PORT)
                .onConnection(connection -> System.out.println("connection: " + connection))
                .build()) {
      SandboxedProcess service =
          sandbox.start(Command.java(Orders.class, "" + database.getLocalPort()));
      if (!service.awaitPort(SERVICE_PORT, Duration.ofMinutes(1))) {
        throw new IOException("The service did not start: " + service.destroyForcibly().result());
      }
      int port = service.hostAddress(SERVICE_PORT).getPort();
      System.out.println("response: " + Demo.get("http://127.0.0.1:" + port + "/order"));

      service.destroy();
      service.result().violations().stream()
          .filter(violation -> !violation.harmless())
          .forEach(violation -> System.out.println("violation: " + violation));
    } finally {
      mock.stop(0);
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
        return Demo.get("http://api.payments.example/charge");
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
