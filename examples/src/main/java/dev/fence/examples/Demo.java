package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.function.Supplier;

/** The props that the examples share. */
public final class Demo {
  private Demo() {}

  /** Starts a web server on loopback that answers every request with a text. */
  static HttpServer serve(int port, Supplier<String> text) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(text.get().getBytes(UTF_8));
          }
        });
    server.start();
    return server;
  }

  static String get(String url) throws IOException {
    try (var body = URI.create(url).toURL().openStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }
}
