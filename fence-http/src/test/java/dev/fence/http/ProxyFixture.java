package dev.fence.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Real clients, a proxy, and the servers of origin.js on loopback, which share no code with it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class ProxyFixture {
  static final String VALUE = "real-value-0123456789-abcdefghij";

  private static final Map<String, InetSocketAddress> SERVERS = new HashMap<>();
  private static Process origin;

  @TempDir static Path hostFolder;
  @TempDir Path work;
  FilteringProxy proxy;

  @BeforeAll
  static void startOrigin() throws Exception {
    try (InputStream script = ProxyFixture.class.getResourceAsStream("origin.js")) {
      Files.copy(script, hostFolder.resolve("origin.js"));
    }
    String start =
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout host.key -out host.pem -subj /CN=host"
            + " -addext subjectAltName=DNS:api.test,DNS:old.test,DNS:other.test 2>/dev/null"
            + " && exec node origin.js";
    origin = new ProcessBuilder("sh", "-c", start).directory(hostFolder.toFile()).start();
    for (String server : origin.inputReader(UTF_8).readLine().split(" ", -1)) {
      String[] pair = server.split("=", 2);
      SERVERS.put(pair[0], new InetSocketAddress("127.0.0.1", Integer.parseInt(pair[1])));
    }
  }

  @AfterAll
  static void stopOrigin() throws InterruptedException {
    origin.destroyForcibly().waitFor();
  }

  @BeforeEach
  void forgetRequests() throws IOException {
    Files.writeString(hostFolder.resolve("seen.jsonl"), "");
  }

  @AfterEach
  void closeProxy() {
    if (proxy != null) {
      proxy.close();
    }
  }

  static InetSocketAddress server(String name) {
    return SERVERS.get(name);
  }

  /** Returns the requests that have reached the origin. */
  static String seen() throws IOException {
    return Files.readString(hostFolder.resolve("seen.jsonl"));
  }

  /** Allows api.test and other.test, which know HTTP/2, and old.test, which does not. */
  static FilteringProxy.Builder hosts() {
    return FilteringProxy.builder()
        .trustCertificate(hostFolder.resolve("host.pem"))
        .mapHost("api.test", server("both"))
        .mapHost("api.test:80", server("plain"))
        .mapHost("other.test", server("both"))
        .mapHost("old.test", server("http1"));
  }

  static FilteringProxy.Builder withSecret() {
    return hosts().secret("KEY", () -> VALUE, "api.test", "old.test");
  }

  void start(FilteringProxy.Builder builder) {
    closeProxy();
    proxy = builder.start();
  }

  String placeholder() {
    return proxy.environment().get("KEY");
  }

  String curl(String arguments) throws Exception {
    return sh("curl -sS -m 60 " + arguments);
  }

  /** Runs a script that must succeed, and returns its output and errors. */
  String sh(String script) throws Exception {
    return run("sh", "-c", script);
  }

  /** Runs a Node program in which {@code tunnel(host, port)} gives a socket through the proxy. */
  String node(String program) throws Exception {
    return run(
        "node",
        "-e",
        """
        const {once} = require('events'), tls = require('tls');
        const tunnel = async (host, port) => (await once(require('http').request({host: '127.0.0.1',
            port: %d, method: 'CONNECT', path: host + ':' + port}).end(), 'connect'))[1];
        const secure = async (host, more) => tls.connect({socket: await tunnel(host, 443), servername: host, ...more});
        (async () => { %s })().then(() => process.exit());"""
            .formatted(proxy.address().getPort(), program));
  }

  private String run(String... argv) throws Exception {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(work.toFile());
    builder.environment().putAll(proxy.environment());
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output.strip();
  }
}
