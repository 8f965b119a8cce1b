package dev.fence.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Measures a bulk download on loopback: direct, from a sandbox, and through the proxy alone. The
 * third and fourth arguments, if given, are the megabytes per download and the number of rounds.
 */
public final class Throughput {
  private static final int BLOCK = 1 << 20;

  private static final String CUT_SHORT = "cut short after ";

  private Throughput() {}

  public static void main(String[] args) throws Exception {
    int megabytes = args.length > 2 ? Integer.parseInt(args[2]) : 1024;
    int rounds = args.length > 3 ? Integer.parseInt(args[3]) : 7;
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress("127.0.0.1", 0));
      Thread sender = new Thread(() -> send(server, megabytes));
      sender.setDaemon(true);
      sender.start();
      compare((InetSocketAddress) server.getLocalAddress(), megabytes, rounds);
    }
  }

  private static void compare(InetSocketAddress server, int megabytes, int rounds)
      throws Exception {
    Path here = Path.of("").toAbsolutePath();
    String address = "127.0.0.1:" + server.getPort();
    try (Sandbox sandbox = Sandbox.builder().mapHost("bulk.test", server).build();
        FilteringProxy proxy = FilteringProxy.builder().mapHost("bulk.test", server).start();
        SandboxRuntime peer = SandboxRuntime.find(address).orElse(null)) {
      Command direct = Programs.java(Client.class, megabytes, address);
      Command transparent = Programs.java(Client.class, megabytes, "bulk.test:1");
      Command proxied = Programs.java(Client.class, megabytes, "bulk.test:1", "https_proxy");
      Command alone =
          Programs.java(
              Client.class,
              megabytes,
              "bulk.test:1",
              "http://127.0.0.1:" + proxy.address().getPort());
      Map<String, Callable<String>> paths = new LinkedHashMap<>();
      paths.put("direct", () -> Programs.unconfined(here, direct.argv()));
      paths.put("transparent", () -> sandbox.run(transparent).stdout());
      paths.put("by the sandbox's proxy", () -> sandbox.run(proxied).stdout());
      paths.put("by `FilteringProxy` alone", () -> Programs.unconfined(here, alone.argv()));
      if (peer != null) {
        Command inPeer = Programs.java(Client.class, megabytes, address, "https_proxy");
        paths.put(SandboxRuntime.NAME, () -> Programs.unconfined(here, peer.wrap(inPeer.argv())));
      }

      // The paths take turns, so that a change in the machine's load meets them all.
      Map<String, List<Double>> speeds = new LinkedHashMap<>();
      for (int round = 0; round < rounds; round++) {
        for (Map.Entry<String, Callable<String>> path : paths.entrySet()) {
          String output = path.getValue().call().strip();
          List<Double> whole = speeds.computeIfAbsent(path.getKey(), name -> new ArrayList<>());
          if (!output.startsWith(CUT_SHORT)) {
            whole.add(Double.parseDouble(output));
          } else if (!path.getKey().equals(SandboxRuntime.NAME)) {
            throw new IllegalStateException(path.getKey() + ": " + output);
          }
        }
      }
      double base = median(requireNonNull(speeds.remove("direct")));
      speeds.forEach((name, whole) -> print(megabytes, name, whole, rounds, base));
    }
  }

  private static void print(
      int megabytes, String name, List<Double> whole, int rounds, double base) {
    int lost = rounds - whole.size();
    double speed = whole.isEmpty() ? 0 : median(whole);
    System.out.printf(
        Locale.ROOT,
        "| download of %d MiB, %s | %.0f MB/s%s | direct, %.0f MB/s | %.2f | %s |%n",
        megabytes,
        name,
        speed,
        lost == 0 ? "" : "; " + lost + " of " + rounds + " were cut short, and do not count",
        base,
        speed / base,
        name.equals(SandboxRuntime.NAME) ? "" : "at least 0.6");
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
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

  /**
   * Reads all that a server sends, and prints the megabytes per second. The arguments are the size
   * to expect, the server, and optionally a proxy's URL or the variable that holds it.
   */
  static final class Client {
    private Client() {}

    public static void main(String[] args) throws IOException {
      String url =
          args.length > 2 ? System.getenv().getOrDefault(args[2], args[2]) : "tcp://" + args[1];
      URI first = URI.create(url);
      ByteBuffer block = ByteBuffer.allocateDirect(BLOCK);
      try (var socket =
          SocketChannel.open(new InetSocketAddress(first.getHost(), first.getPort()))) {
        if (args.length > 2) {
          socket.write(UTF_8.encode(connectRequest(args[1], first.getUserInfo())));
        }
        long start = System.nanoTime();
        long total = 0;
        try {
          while (socket.read(block.clear()) >= 0) {
            total += block.position();
          }
        } catch (SocketException reset) {
          System.err.println("A download ended with " + reset);
        }
        double speed = total * 1e3 / (double) (System.nanoTime() - start);
        boolean whole = total >= Long.parseLong(args[0]) * BLOCK;
        System.out.println(whole ? String.valueOf(speed) : CUT_SHORT + total + " bytes");
      }
    }

    private static String connectRequest(String server, @Nullable String login) {
      String credentials =
          login == null
              ? ""
              : "Proxy-Authorization: Basic "
                  + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))
                  + "\r\n";
      return "CONNECT " + server + " HTTP/1.1\r\nHost: " + server + "\r\n" + credentials + "\r\n";
    }
  }
}
