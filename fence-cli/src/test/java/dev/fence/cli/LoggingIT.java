package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoggingIT extends EndToEnd {
  @Test
  void debugNamesTheBackendOnce() throws Exception {
    assertThat(fence("-d", "--", "true").exits(0).err())
        .containsOnlyOnce("fence: debug: Using the ")
        .doesNotContain("SLF4J");
  }

  @Test
  void theLogFileTakesTheDebugLines() throws Exception {
    Path log = root.resolve("log");

    assertThat(fence("-d", "--log-file", log.toString(), "--", "true").exits(0).err()).isEmpty();
    assertThat(log).content().contains(" debug: Using the ");
  }

  @Test
  void debugShowsNoSecretOfTheEnvironment() throws Exception {
    ProcessBuilder fence = inProject(command("-d", "--", "true"));
    fence.environment().put("https_proxy", "http://me:hunter2@proxy.test:3128");
    fence.environment().put("API_TOKEN", "hunter2");

    assertThat(finish(fence, "").exits(0).err()).contains("debug: ").doesNotContain("hunter2");
  }

  @Test
  void aConnectionPrintsNoProviderNotice() throws Exception {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    try {
      String port = String.valueOf(server.getAddress().getPort());
      String curl =
          "curl -sS --noproxy '' -x $http_proxy -w '%{http_code}' http://127.0.0.1:" + port;

      assertThat(fence("--allow-local-port", port, "-c", curl))
          .isEqualTo(new Outcome(0, "204", ""));
      assertThat(fence("-d", "--allow-local-port", port, "-c", curl).exits(0).err())
          .contains("connection: ")
          .doesNotContain("SLF4J", "io.netty");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void aPlainLaunchLoadsNeitherDatabindNorALogger() throws Exception {
    Path policy = write(root.resolve("policy.json"), "{\"extends\": \"disable-telemetry\"}");

    assertThat(classesLoadedBy("-s", policy.toString(), "--", "true"))
        .filteredOn(name -> name.matches(".*(databind|slf4j.LoggerFactory|platform.*LibC).*"))
        .isEmpty();
    assertThat(classesLoadedBy("--report", root.resolve("report").toString(), "--", "true"))
        .contains("com.fasterxml.jackson.databind.ObjectMapper");
  }

  private List<String> classesLoadedBy(String... args) throws Exception {
    Path loaded = Files.createTempFile(root, "classes", "");
    List<String> argv = command(args);
    argv.add(1, "-Xlog:class+load:file=" + loaded + ":none");
    finish(inProject(argv), "").exits(0);
    return Files.readAllLines(loaded).stream().map(line -> line.split(" ", 2)[0]).toList();
  }
}
