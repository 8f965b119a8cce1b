package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Measures a bulk download on loopback: direct, from a sandbox, and through the proxy alone. The
 * arguments are the megabytes per download and the number of rounds.
 */
public final class Throughput {
  private static final int BLOCK = 1 << 20;

  private Throughput() {}

  public static void main(String[] args) throws Exception {
    int megabytes = args.length > 0 ? Integer.parseInt(args[0]) : 2048;
    int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 5;
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress("127.0.0.1", 0));
      Thread sender = new Thread(() -> send(server, megabytes));
      sender.setDaemon(true);
      sender.start();
      compare((InetSocketAddress) server.getLocalAddress(), rounds);
    }
  }

  private static void compare(InetSocketAddress server, int rounds) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().mapHost("bulk.test", server).build();
        FilteringProxy proxy = FilteringProxy.builder().mapHost("bulk.test", server).start()) {
      Map<String, Callable<String>> paths = new LinkedHashMap<>();
      paths.put("direct", () -> unconfined(Demo.java(Client.class, "127.0.0.1", server.getPort())));
      paths.put("sandbox", () -> sandbox.run(Demo.java(Client.class, "bulk.test", 1)).stdout());
      Command proxied = Demo.java(Client.class, "127.0.0.1", proxy.address().getPort(), "tunnel");
      paths.put("proxy", () -> unconfined(proxied));

      // The paths take turns, so that a change in the machine's load meets them all.
      Map<String, List<Double>> speeds = new LinkedHashMap<>();
      for (int round = 0; round < rounds; round++) {
        for (Map.Entry<String, Callable<String>> path : paths.entrySet()) {
          double speed = Double.parseDouble(path.getValue().call());
          speeds.computeIfAbsent(path.getKey(), name -> new ArrayList<>()).add(speed);
        }
      }
      double direct = median(speeds.values().iterator().next());
      speeds.forEach(
          (name, all) ->
              System.out.printf(
                  "%-8s %6.0f MB/s  %.2f of direct%n", name, median(all), median(all) / direct));
    }
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  private static String unconfined(Command command) throws IOException {
    Process process = new ProcessBuilder(command.argv()).start();
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }

  private static void send(ServerSocketChannel server, int megabytes) {
    ByteBuffer block = ByteBuffer.allocateDirect(BLOCK);
    while (server.isOpen()) {
      try (SocketChannel client = server.accept()) {
        for (int i = 0; i < megabytes; i++) {
          client.write(block.clear());
        }
      } catch (IOException failure) {
        if (server.isOpen()) {
          System.err.println("A download broke off: " + failure);
        }
      }
    }
  }

  /** Reads all that a server sends, and prints the megabytes per second. */
  static final class Client {
    private Client() {}

    public static void main(String[] args) throws IOException {
      ByteBuffer block = ByteBuffer.allocateDirect(BLOCK);
      try (var socket =
          SocketChannel.open(new InetSocketAddress(args[0], Integer.parseInt(args[1])))) {
        if (args.length > 2) {
          socket.write(UTF_8.encode("CONNECT bulk.test:1 HTTP/1.1\r\n\r\n"));
        }
        long start = System.nanoTime();
        long total = 0;
        while (socket.read(block.clear()) >= 0) {
          total += block.position();
        }
        System.out.println(total * 1e3 / (double) (System.nanoTime() - start));
      }
    }
  }
}
