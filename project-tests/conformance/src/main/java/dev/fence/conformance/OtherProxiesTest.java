package dev.fence.conformance;

import static dev.fence.Violation.Kind.HOST;
import static dev.fence.conformance.Clients.greet;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Company proxies, and hosts that no rule covers. */
@EnabledOnOs(OS.LINUX)
final class OtherProxiesTest extends Conformance {
  private final List<String> seenByCompany = new CopyOnWriteArrayList<>();
  private final Servers.Echo echo;
  private final FilteringProxy company;
  private final String companyAddress;

  OtherProxiesTest() throws IOException {
    echo = closeLater(new Servers.Echo());
    company =
        closeLater(
            FilteringProxy.builder()
                .mapHost("first.test", echo.address())
                .mapHost("second.test", echo.address())
                .onConnection(connection -> seenByCompany.add(connection.host()))
                .start());
    companyAddress = "127.0.0.1:" + company.address().getPort();
  }

  @Test
  void allowedTrafficGoesThroughTheParentWhichSeesNoOther() throws Exception {
    String url = "http://me:hunter2@" + companyAddress;
    // The hosts file keeps the second JVM's own lookups on this machine.
    String hosts = "-Djdk.net.hosts.file=" + file(outside.resolve("hosts"), "127.0.0.1 near.test");
    ProcessBuilder jvm = TestHost.jvm(Chained.class, url, echo.port());
    jvm.command().add(1, hosts);
    jvm.environment().put("HTTPS_PROXY", url);
    String output = TestHost.run(jvm.directory(work.toFile()));
    assertThat(output.lines())
        .containsSubsequence("hello unknown hello failed", "hello unknown hello failed");
    assertThat(output).contains("https_proxy=", "resolves to 127.0.0.1").doesNotContain("hunter2");
    company.close();
    assertThat(seenByCompany).containsExactly("first.test", "first.test");
  }

  /** Runs commands with the parent proxy of its variables, and then with a named one. */
  static final class Chained {
    private Chained() {}

    public static void main(String[] args) {
      int port = Integer.parseInt(args[1]);
      Sandbox.Builder builder =
          Sandbox.builder().allowDomain("first.test", "near.test").allowLocalPort(port);
      for (int round = 0; round < 2; round++) {
        Result result =
            builder.run(greet("first.test:7", "second.test:7", "near.test:" + port, "near.test:7"));
        System.out.println(result.stdout().strip());
        System.out.println(result.toJson() + builder.run("env").stdout());
        System.out.println(builder.explain(sh("true")));
        builder.parentProxy(args[0]);
      }
    }
  }

  @Test
  void unlistedHostsGoToTheUpstreamProxyAndDeniedOnesDoNot() {
    Result result =
        sandbox()
            .upstreamProxy("http://" + companyAddress)
            .mapHost("direct.test", echo.address())
            .denyDomain("second.test")
            .run(greet("first.test:7", "direct.test:7", "second.test:7", "third.test:7"));
    assertThat(succeeds(result)).isEqualTo("hello hello unknown failed");
    assertThat(reported(result, HOST, "third.test:7").rule()).startsWith("upstreamProxy");
    company.close();
    assertThat(seenByCompany).containsOnly("first.test", "third.test");
  }

  @Test
  void thePromptDecidesAboutUnlistedHostsOnly() {
    List<String> asked = new CopyOnWriteArrayList<>();
    Result result =
        sandbox()
            .upstreamProxy("http://" + companyAddress)
            .mapHost("direct.test", echo.address())
            .denyDomain("third.test")
            .onUnlistedHost(
                (host, port) -> {
                  asked.add(host + ":" + port);
                  return completedFuture(host.equals("first.test"));
                })
            .run(greet("first.test:7", "second.test:7", "direct.test:7", "third.test:7"));
    assertThat(succeeds(result)).isEqualTo("hello failed hello unknown");
    assertThat(asked).containsOnly("first.test:7", "second.test:7");
    assertThat(reported(result, HOST, "second.test:7").rule()).startsWith("onUnlistedHost");
  }

  @Test
  void aPromptThatMissesItsDeadlineDenies() {
    Result result =
        sandbox()
            .upstreamProxy("http://" + companyAddress)
            .onUnlistedHost((host, port) -> new CompletableFuture<>(), Duration.ofMillis(100))
            .run(greet("first.test:7"));
    assertThat(succeeds(result)).isEqualTo("failed");
    reported(result, HOST, "first.test:7");
    assertThat(echo.visits).hasValue(0);
  }
}
