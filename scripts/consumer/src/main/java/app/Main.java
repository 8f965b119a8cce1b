package app;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import dev.fence.JvmPool;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

/** Runs the README's snippet, then what loads the other libraries: calls, a template, a proxy. */
public final class Main {
  /** Neither public nor exported, which a module that reads Fence's need not be. */
  static final class Shout implements UnaryOperator<String> {
    public static void main(String[] args) {
      System.out.print(new Shout().apply(args[0]));
    }

    @Override
    public String apply(String text) {
      return text + "!";
    }
  }

  private Main() {}

  public static void main(String[] args) throws Exception {
    Example.main(args);

    try (Sandbox sandbox = Sandbox.builder().build();
        JvmPool pool = sandbox.jvmPool(1)) {
      System.out.println(sandbox.run(Command.java(Shout.class, "main")).stdout());
      System.out.println(pool.call(Shout.class, "call", String.class));
    }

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
