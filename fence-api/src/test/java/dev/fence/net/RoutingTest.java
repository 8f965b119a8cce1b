package dev.fence.net;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Connection;
import dev.fence.Connection.Outcome;
import dev.fence.Violation;
import dev.fence.net.channel.Timeouts;
import dev.fence.policy.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class RoutingTest extends ProxyFixture {
  @Test
  void aNameThatLeadsToLoopbackNeedsThatAddressAllowed() throws IOException {
    resolver = name -> List.of(LOOPBACK);
    set(Key.ALLOWED_DOMAINS, "*", serverAddress());
    assertThat(connect("b.test:1").rest()).contains(" 403 ", "resolves to 127.0.0.1, loopback");
    tunnel("b.test:" + server.getLocalPort());
    assertThat(lookups).containsExactly("b.test", "b.test");
  }

  @Test
  void aDeniedNameIsNeverLookedUp() throws IOException {
    assertThat(connect("b.test:1").rest()).contains(" 403 ");
    assertThat(connect("localhost:1").rest()).contains("allowLocalPort(1)");
    assertThat(lookups).isEmpty();
    assertThat(refusals)
        .extracting(refusal -> refusal.kind())
        .containsExactly(Violation.Kind.HOST, Violation.Kind.PORT);
  }

  @Test
  void aDeadAddressIsPassedOver() throws IOException {
    resolver = name -> List.of(address("::1"), LOOPBACK);
    set(Key.ALLOWED_DOMAINS, "b.test");
    set(Key.ALLOW_LOCAL_OUTBOUND, "true");
    tunnel("b.test:" + server.getLocalPort()).send("x");
    assertThat(accept().until("x")).isEqualTo("x");
  }

  @Test
  void aSlowLookupTimesOutAndHoldsUpNobody() throws IOException {
    CompletableFuture<Void> never = new CompletableFuture<>();
    resolver =
        name ->
            name.equals("slow.test") ? never.thenApply(v -> List.of(LOOPBACK)).join() : List.of();
    timeouts = new Timeouts(Duration.ofSeconds(2), timeouts.request(), Duration.ZERO);
    set(Key.ALLOWED_DOMAINS, "*.test");
    Peer slow = connect("slow.test:1");
    assertThat(connect("unknown.test:1").rest()).contains(" 502 ");
    assertThat(slow.rest()).contains(" 504 ");
    never.complete(null);
    assertThat(connections)
        .extracting(Connection::outcome)
        .containsExactly(Outcome.FAILED, Outcome.TIMED_OUT);
    assertThat(refusals).isEmpty();
  }

  @Test
  void aParentProxyGetsAllowedTrafficAndTheCredentials() throws IOException {
    set(Key.PARENT_PROXY, "http://me:secret@" + serverAddress());
    set(Key.ALLOWED_DOMAINS, "b.test", "trick.test");
    resolver = name -> name.equals("trick.test") ? List.of(LOOPBACK) : List.of();
    assertThat(connect("c.test:443").rest()).contains(" 403 ");
    assertThat(connect("trick.test:443").rest()).contains(" 403 ");

    Peer client = connect("B.test:443");
    Peer parent = accept();
    assertThat(parent.head()).startsWith("CONNECT b.test:443 ").contains("Basic bWU6c2VjcmV0");
    parent.send("HTTP/1.1 200 Fine||banner");
    assertThat(client.until("banner")).isEqualTo("HTTP/1.1 200 OK||banner");

    Peer plain = client().send("GET http://b.test/x HTTP/1.1||");
    parent = accept();
    assertThat(parent.head()).startsWith("GET http://b.test/x ").contains("Basic bWU6c2VjcmV0");
    parent.send("HTTP/1.1 407 Who|Content-Length: 0||");
    assertThat(plain.rest()).contains(" 502 ", "407").doesNotContain("secret", "bWU6");

    tunnel("a.test:443").send("direct");
    assertThat(accept().until("direct")).isEqualTo("direct");
  }

  @Test
  void theHostsVariablesNameTheParentAndItsExceptions() throws IOException {
    environment.put("HTTPS_PROXY", serverAddress());
    environment.put("no_proxy", "<local>, .inner.test");
    environment.put("http_proxy", "socks5://me:secret@" + serverAddress());
    set(Key.ALLOWED_DOMAINS, "*.test");
    assertThat(connect("a.inner.test:443").rest()).contains("no address was found");
    assertThat(connect("b.test:80").rest())
        .contains(" 502 ", "http_proxy")
        .doesNotContain("secret");
    connect("b.test:443");
    assertThat(accept().head()).startsWith("CONNECT b.test:443 ");
  }

  @Test
  void anUpstreamProxyDecidesAboutUnlistedHostsOnly() throws IOException {
    set(Key.UPSTREAM_PROXY, serverAddress());
    set(Key.DEFAULT_ACTION, "proxy");
    set(Key.DENIED_DOMAINS, "denied.test");
    assertThat(connect("denied.test:1").rest()).contains("denyDomain(denied.test)");
    assertThat(connect("localhost:1").rest()).contains(" 403 ");
    Peer client = connect("b.test:1");
    Peer upstream = accept();
    assertThat(upstream.head()).startsWith("CONNECT b.test:1 ");
    upstream.send("HTTP/1.1 403 No||");
    assertThat(client.rest()).contains(" 403 ", "upstreamProxy");
    assertThat(lookups).isEmpty();
  }

  @Test
  void thePromptDecidesAboutUnlistedHostsAndOpensNoGuardedAddress() throws IOException {
    set(Key.PARENT_PROXY, serverAddress());
    set(Key.DENIED_DOMAINS, "denied.test");
    resolver = name -> name.equals("trick.test") ? List.of(LOOPBACK) : List.of();
    prompt =
        (host, port) ->
            host.equals("throws.test") ? null : completedFuture(!host.equals("no.test"));
    assertThat(connect("no.test:1").rest()).contains("answered no");
    assertThat(connect("throws.test:1").rest()).contains("the callback failed");
    assertThat(connect("denied.test:1").rest()).contains("denyDomain");
    assertThat(connect("trick.test:1").rest()).contains("address guard");
    assertThat(connect(serverAddress()).rest()).contains("allowLocalPort");
    connect("yes.test:1");
    assertThat(accept().head()).startsWith("CONNECT yes.test:1 ");
  }

  @Test
  void anUnansweredPromptDeniesAtItsDeadline() throws IOException {
    prompt = (host, port) -> new CompletableFuture<>();
    promptDeadline = Duration.ofMillis(100);
    assertThat(connect("b.test:1").rest()).contains(" 403 ", "no answer in time");
  }

  @Test
  void closingDeniesAnOpenQuestion() throws Exception {
    CountDownLatch asked = new CountDownLatch(1);
    prompt =
        (host, port) -> {
          asked.countDown();
          return new CompletableFuture<>();
        };
    connect("b.test:1");
    asked.await();
    proxy.close();
    assertThat(connections).extracting(Connection::outcome).containsExactly(Outcome.DENIED);
  }
}
