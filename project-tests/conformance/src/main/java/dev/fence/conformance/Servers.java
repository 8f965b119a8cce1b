package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Servers on the host's loopback that remember who came. */
final class Servers {
  private Servers() {}

  /** Returns a port of 127.0.0.1 that was free a moment ago. */
  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      return socket.getLocalPort();
    }
  }

  /** Answers {@code hello}, and {@code /redirect} with a redirect to {@code second.test}. */
  static final class Web implements AutoCloseable {
    final List<String> paths = new CopyOnWriteArrayList<>();
    private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

    Web() throws IOException {
      server.createContext("/", this::serve);
      server.start();
    }

    private void serve(HttpExchange exchange) throws IOException {
      try (exchange) {
        String path = exchange.getRequestURI().getPath();
        paths.add(path);
        exchange.getResponseHeaders().set("Location", "http://second.test/");
        exchange.sendResponseHeaders(path.equals("/redirect") ? 302 : 200, 5);
        exchange.getResponseBody().write("hello".getBytes(UTF_8));
      }
    }

    InetSocketAddress address() {
      return server.getAddress();
    }

    @Override
    public void close() {
      server.stop(0);
    }
  }

  /** Speaks first, with the line {@code hello}, and then echoes until the client has finished. */
  static final class Echo implements AutoCloseable {
    final AtomicInteger visits = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ServerSocket listener;

    Echo() throws IOException {
      this("127.0.0.1");
    }

    Echo(String address) throws IOException {
      listener = new ServerSocket(0, 2000, InetAddress.getByName(address));
      var unused = threads.submit(this::acceptAll);
    }

    private int acceptAll() throws IOException {
      while (!listener.isClosed()) {
        Socket client = listener.accept();
        visits.incrementAndGet();
        var unused = threads.submit(() -> echo(client));
      }
      return visits.get();
    }

    private static long echo(Socket client) throws IOException {
      try (client) {
        client.getOutputStream().write("hello\n".getBytes(UTF_8));
        return client.getInputStream().transferTo(client.getOutputStream());
      }
    }

    InetSocketAddress address() {
      return new InetSocketAddress(listener.getInetAddress(), port());
    }

    int port() {
      return listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
      listener.close();
      threads.shutdown();
    }
  }
}
