package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * An HTTPS server on loopback for {@code api.test} and {@code other.test}. It serves the files in
 * its folder, and answers any other path with the request's {@code Authorization} header.
 */
final class TlsHost implements AutoCloseable {
  final List<String> logins = new CopyOnWriteArrayList<>();
  final Path certificate;
  private final Path folder;
  private final HttpsServer server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

  TlsHost(Path folder) throws Exception {
    this.folder = folder;
    certificate = folder.resolve("host.pem");
    TestHost.shell(
        folder,
        """
        openssl req -x509 -newkey rsa:2048 -nodes -keyout host.key -out host.pem -subj /CN=host \
          -addext subjectAltName=DNS:api.test,DNS:other.test,DNS:localhost,IP:127.0.0.1 2>&1
        openssl pkcs12 -export -in host.pem -inkey host.key -out host.p12 -passout pass:unused
        """);
    char[] password = "unused".toCharArray();
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(KeyStore.getInstance(folder.resolve("host.p12").toFile(), password), password);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    server.createContext("/", this::serve);
    server.start();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String login = requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
      logins.add(login);
      Path file = folder.resolve(exchange.getRequestURI().getPath().substring(1)).normalize();
      boolean found = file.startsWith(folder) && Files.isRegularFile(file);
      byte[] body = found ? Files.readAllBytes(file) : (login + "\n").getBytes(UTF_8);
      exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"test\"");
      exchange.sendResponseHeaders(login.isEmpty() ? 401 : 200, body.length);
      exchange.getResponseBody().write(body);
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
