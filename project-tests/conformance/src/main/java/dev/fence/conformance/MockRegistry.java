package dev.fence.conformance;

import static dev.fence.conformance.Conformance.file;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** A Maven repository, an npm registry and a git host on loopback, served from one folder. */
final class MockRegistry implements AutoCloseable {
  private final Path folder;
  private final HttpServer server;

  MockRegistry(Path folder) throws IOException {
    this.folder = Conformance.folder(folder);
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", this::serve);
    server.start();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Path file = folder.resolve(exchange.getRequestURI().getPath().substring(1)).normalize();
      if (file.startsWith(folder) && Files.isRegularFile(file)) {
        exchange.sendResponseHeaders(200, Files.size(file));
        Files.copy(file, exchange.getResponseBody());
      } else {
        exchange.sendResponseHeaders(404, -1);
      }
    }
  }

  /** Returns {@code address:port}. */
  String endpoint() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  String url() {
    return "http://" + endpoint() + "/";
  }

  /** Publishes {@code test:parent:1}. A build that only needs its parent needs no plugin. */
  void addParentPom() {
    file(
        folder.resolve("test/parent/1/parent-1.pom"),
        """
        <project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
          <groupId>test</groupId><artifactId>parent</artifactId><version>1</version>
        </project>""");
  }

  /** Publishes the npm package {@code dependency@1.0.0}, whose install script makes a file. */
  void addNpmPackage() throws IOException, InterruptedException {
    String manifest =
        """
        {"name": "dependency", "version": "1.0.0", "scripts": {"postinstall": "touch built"},
         "dist": {"tarball": "%sdependency.tgz"}}"""
            .formatted(url());
    file(folder.resolve("package/package.json"), manifest);
    TestHost.shell(folder, "tar czf dependency.tgz package");
    file(
        folder.resolve("dependency"),
        "{\"name\": \"dependency\", \"versions\": {\"1.0.0\": " + manifest + "}}");
  }

  /** Publishes {@code library.git}, with one commit. */
  void addGitRepository() throws IOException, InterruptedException {
    TestHost.shell(
        folder,
        """
        git init -q --bare library.git && git clone -q library.git seed && cd seed
        git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first
        git push -q origin HEAD && git -C ../library.git update-server-info""");
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
