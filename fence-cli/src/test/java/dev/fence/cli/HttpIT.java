package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class HttpIT extends EndToEnd {
  @Test
  void aSecretIsUsedRecordedAndReplayedAndAKillLosesNoRecording() throws Exception {
    List<String> queries = new CopyOnWriteArrayList<>();
    HttpServer mock = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    mock.createContext(
        "/",
        exchange -> {
          queries.add("" + exchange.getRequestURI().getQuery());
          exchange.sendResponseHeaders(200, 3);
          exchange.getResponseBody().write("ok\n".getBytes(UTF_8));
          exchange.close();
        });
    mock.start();
    String mocked = "--mock-host=a.test=127.0.0.1:" + mock.getAddress().getPort();
    Path har = project.resolve("a.har");
    try {
      ProcessBuilder recorder =
          inProject(
              command(
                  mocked,
                  "--secret=KEY=a.test",
                  "--record-http=a.har",
                  "-c",
                  "curl -sS https://a.test/?k=$KEY https://a.test/extra; env; cat /proc/$PPID/environ; :"));
      recorder.environment().put("KEY", "the-real-value");
      recorder.environment().put("COPY", "Bearer the-real-value");
      assertThat(finish(recorder, "").exits(0).out())
          .contains("COPY=Bearer fence_")
          .doesNotContain("the-real-value");
      assertThat(queries).contains("k=the-real-value");
      String recorded = Files.readString(har);

      List<String> endless = command(mocked, "--record-http=a.har", "-c", "curl -s a.test; cat");
      endless.add(1, "-Djava.io.tmpdir=" + home);
      Process killed = start(inProject(endless));
      assertThat(killed.inputReader(UTF_8).readLine()).isEqualTo("ok");
      killed.destroyForcibly().waitFor();
      assertThat(har).hasContent(recorded);
    } finally {
      mock.stop(0);
    }
    Outcome replayed = fence("--replay-http", "a.har", "curl", "-sS", "https://a.test/?k=1");
    assertThat(replayed.exits(0).out()).isEqualTo("ok\n");
    assertThat(replayed.err()).contains("never asked for: GET https://a.test/extra");
  }

  @Test
  void anUnsetSecretStopsTheLaunchUnlessItIsOptional() throws Exception {
    assertThat(fence("--secret", "KEY=a.test", "true").exits(125).err()).contains("export KEY");
    write(
        project.resolve("p.json"),
        "{\"secrets\": {\"KEY\": {\"hosts\": [\"a.test\"]}}, \"optionalSecrets\": [\"KEY\"]}");
    assertThat(fence("-s", "p.json", "-c", "echo ${KEY-unset}").exits(0).out())
        .isEqualTo("unset\n");
  }

  @Test
  void aRunWithoutTheseFeaturesLoadsNothingOfThem() throws Exception {
    List<String> argv = command("--allow-domain", "a.test", "true");
    argv.add(1, "-Xlog:class+load:file=classes.txt");
    finish(inProject(argv), "").exits(0);
    assertThat(project.resolve("classes.txt"))
        .content()
        .contains("dev.fence.Sandbox ")
        .doesNotContain("org.bouncycastle", "dev.fence.http.", "netty.handler.ssl", "codec.http2");
  }
}
