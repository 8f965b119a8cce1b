package app;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/** Runs the README's snippet, then what loads the other libraries: a template and connections. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    Example.main(args);

    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          String reply = "reached " + exchange.getRequestURI() + "\n";
          exchange.getResponseBody().write(reply.getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    server.start();
    try {
      String script =
          """
          curl -sS -m 60 --noproxy '*' http://mock.test/direct
          curl -sS -m 60 -x "$http_proxy" http://mock.test/http
          curl -sS -m 60 -x "$all_proxy" http://mock.test/socks
          """;
      Result result =
          Sandbox.builder()
              .template("hide-credentials")
              .mapHost("mock.test", server.getAddress())
              .run("sh", "-c", script);
      System.out.print(result.stdout() + result.stderr());
      result.violations().forEach(System.out::println);
    } finally {
      server.stop(0);
    }
  }
}
