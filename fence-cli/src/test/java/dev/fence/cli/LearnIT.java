package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Policy;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class LearnIT extends EndToEnd {
  @Test
  void eachGrantIsAskedForAndARefusedOneIsNotMade() throws Exception {
    List<String> learn = command("learn", "-c", "echo noise; echo x > made");
    Outcome declined = finish(inProject(learn), "n\n");
    assertThat(declined.code()).isNotZero();
    assertThat(Policy.parse(declined.out())).isEqualTo(Policy.defaults());
    assertThat(project.resolve("made")).doesNotExist();

    Outcome agreed = finish(inProject(learn), "y\n").exits(0);
    assertThat(agreed.err()).contains("Grant ", "noise");
    assertThat(Policy.parse(agreed.out()).toString()).contains("allowWrite");
    assertThat(project.resolve("made")).hasContent("x");
  }

  @Test
  void credentialsAreNeverGranted() throws Exception {
    write(home.resolve(".ssh/authorized_keys"), "decoy");
    Outcome outcome = fence("learn", "--yes", "-c", "echo key >> ~/.ssh/authorized_keys");
    assertThat(outcome.err()).contains("still refused", "authorized_keys");
    assertThat(Policy.parse(outcome.out())).isEqualTo(Policy.defaults());
    assertThat(home.resolve(".ssh/authorized_keys")).hasContent("decoy");
  }

  @Test
  void anNpmInstallGoesFromTheDefaultPolicyToAPassingOne() throws Exception {
    write(root.resolve("package/package.json"), "{\"name\": \"decoy\", \"version\": \"1.0.0\"}");
    shell("cd .. && tar czf decoy.tgz package").exits(0);
    HttpServer registry = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    int port = registry.getAddress().getPort();
    String url = "http://127.0.0.1:" + port;
    String listing =
        """
        {"name": "decoy", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
          {"name": "decoy", "version": "1.0.0", "dist": {"tarball": "%s/decoy.tgz"}}}}
        """
            .formatted(url);
    serve(registry, "/decoy", listing.getBytes(UTF_8));
    serve(registry, "/decoy.tgz", Files.readAllBytes(root.resolve("decoy.tgz")));
    write(project.resolve("package.json"), "{\"dependencies\": {\"decoy\": \"1.0.0\"}}");
    write(
        project.resolve(".npmrc"),
        "registry=" + url + "\nfetch-retries=0\naudit=false\nupdate-notifier=false\n");
    registry.start();
    try {
      Outcome learned = fence("learn", "--yes", "--", "npm", "install").exits(0);
      assertThat(learned.err()).contains("run 2");
      assertThat(learned.out()).contains("~/.npm", "" + port).doesNotContain("\"~\"");

      write(root.resolve("learned.json"), learned.out());
      shell("rm -rf node_modules package-lock.json ~/.npm").exits(0);
      fence("-s", "../learned.json", "npm", "install").exits(0);
      assertThat(project.resolve("node_modules/decoy/package.json")).exists();
    } finally {
      registry.stop(0);
    }
  }

  private static void serve(HttpServer server, String path, byte[] body) {
    server.createContext(
        path,
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
  }
}
