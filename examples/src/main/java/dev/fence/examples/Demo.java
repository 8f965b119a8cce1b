package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

  /** Returns the command that runs a class of these examples in a JVM of its own. */
  public static Command java(Class<?> main, Object... arguments) {
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    argv.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    for (Object argument : arguments) {
      argv.add(argument.toString());
    }
    return Command.of(argv);
  }
}
