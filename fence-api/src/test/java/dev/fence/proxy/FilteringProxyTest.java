package dev.fence.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Connection;
import dev.fence.SandboxException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilteringProxyTest {
  @ParameterizedTest
  @CsvSource({"http, --no-proxytunnel", "http, --proxytunnel", "socks5h, --no-proxytunnel"})
  void curlReachesTheAllowedHostOnly(String scheme, String option) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("hello".getBytes(UTF_8));
          }
        });
    server.start();
    List<Connection> seen = new CopyOnWriteArrayList<>();
    try (FilteringProxy proxy =
        FilteringProxy.builder()
            .mapHost("a.test", server.getAddress())
            .onConnection(
                connection -> {
                  throw new IllegalStateException("must not matter");
                })
            .onConnection(seen::add)
            .start()) {
      String url = scheme + "://127.0.0.1:" + proxy.address().getPort();
      assertThat(curl(url, option, "http://a.test/")).isEqualTo("hello");
      assertThat(curl(url, option, "http://b.test/")).startsWith("curl: (");
    } finally {
      server.stop(0);
    }
    assertThat(seen)
        .extracting(connection -> connection.host() + " " + connection.outcome())
        .containsExactlyInAnyOrder("a.test CONNECTED", "b.test DENIED");
  }

  private static String curl(String proxy, String option, String url) throws Exception {
    Process curl =
        new ProcessBuilder("curl", "-qfsS", "-m60", "--noproxy", "", "-x", proxy, option, url)
            .redirectErrorStream(true)
            .start();
    return new String(curl.getInputStream().readAllBytes(), UTF_8);
  }

  @Test
  void aBusyPortIsAnErrorUntilItsProxyIsClosed() {
    FilteringProxy.Builder second = FilteringProxy.builder();
    int port;
    try (FilteringProxy first = FilteringProxy.builder().start()) {
      port = first.address().getPort();
      assertThatThrownBy(second.port(port)::start)
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("127.0.0.1:" + port);
    }
    try (FilteringProxy proxy = second.start()) {
      assertThat(proxy.environment()).containsEntry("https_proxy", "http://127.0.0.1:" + port);
    }
  }

  @Test
  void aMalformedValueIsNamed() {
    FilteringProxy.Builder builder = FilteringProxy.builder();
    assertThatThrownBy(() -> builder.port(70000)).hasMessageContaining("70000");
    assertThatThrownBy(() -> builder.allowDomain("a b")).hasMessageContaining("a b");
    assertThatThrownBy(() -> builder.idleTimeout(Duration.ZERO)).hasMessageContaining("positive");
  }
}
