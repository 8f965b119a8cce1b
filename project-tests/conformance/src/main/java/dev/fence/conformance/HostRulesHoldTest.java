package dev.fence.conformance;

import static dev.fence.Violation.Kind.HOST;
import static dev.fence.Violation.Kind.PORT;
import static dev.fence.conformance.Clients.greet;
import static dev.fence.conformance.Clients.withoutProxy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Connection;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What is not allowed is not reached, and is reported. */
@EnabledOnOs(OS.LINUX)
final class HostRulesHoldTest extends Conformance {
  private final Servers.Echo echo;
  private final String local;

  HostRulesHoldTest() throws IOException {
    echo = closeLater(new Servers.Echo());
    local = "127.0.0.1:" + echo.port();
  }

  @Test
  void byDefaultNoNameResolvesAndNoPortIsReached() {
    Result result = sandbox().run(greet("first.test:80", local));
    assertThat(succeeds(result)).isEqualTo("unknown failed");
    assertThat(reported(result, HOST, "first.test").count()).isOne();
    assertThat(reported(result, PORT, local).remedy()).contains("allowLocalPort(" + echo.port());
    assertThat(echo.visits).hasValue(0);
  }

  @Test
  void aRuleWithAPortRefusesOtherPorts() {
    Result result =
        sandbox()
            .mapHost("first.test:443", echo.address())
            .run(greet("first.test:443", "first.test:80", local));
    assertThat(succeeds(result)).isEqualTo("hello failed failed");
    reported(result, HOST, "first.test:80");
    assertThat(echo.visits).hasValue(1);
  }

  @Test
  void aDenyHoldsBesideTheStarWhichOpensNoLoopback() {
    Result result =
        sandbox()
            .allowDomain("*")
            .mapHost("first.test", echo.address())
            .mapHost("second.test", echo.address())
            .denyDomain("second.test")
            .run(greet("first.test:1", "SECOND.test.:1", local, "0.0.0.0:" + echo.port()));
    assertThat(succeeds(result)).isEqualTo("hello unknown failed failed");
    assertThat(reported(result, HOST, "second.test").rule()).isEqualTo("denyDomain(second.test)");
    assertThat(echo.visits).hasValue(1);
  }

  @Test
  void aRefusedRedirectTargetIsNamed() throws Exception {
    Sandbox.Builder builder =
        sandbox().mapHost("first.test", closeLater(new Servers.Web()).address());
    var follow = sh("curl -fsSL http://first.test/redirect");
    reported(fails(builder.run(follow)), HOST, "second.test:80");
    reported(fails(builder.run(withoutProxy(follow))), HOST, "second.test");
  }

  @Test
  void aListedLoopbackPortIsReachedAndAnotherIsNot() throws Exception {
    Servers.Echo other = closeLater(new Servers.Echo());
    String unlisted = "127.0.0.1:" + other.port();
    var both = greet(local, "localhost:" + echo.port(), "::ffff:" + local, unlisted);
    for (Sandbox.Builder builder :
        List.of(sandbox().allowLocalPort(echo.port()), sandbox().allowDomain(local))) {
      Result result = builder.run(both);
      assertThat(succeeds(result)).isEqualTo("hello hello hello failed");
      assertThat(serious(result)).containsExactly(reported(result, PORT, unlisted));
    }
    assertThat(other.visits).hasValue(0);
    assertThat(succeeds(sandbox().allowLocalOutbound().run(both)))
        .isEqualTo("hello hello hello hello");
    assertThat(succeeds(sandbox().allowLocalOutbound().denyDomain(unlisted).run(both)))
        .isEqualTo("hello hello hello failed");
  }

  @Test
  void aBlockOfAddressesIsReachedAndNoMore() throws Exception {
    Servers.Echo inBlock = closeLater(new Servers.Echo("127.0.0.9"));
    Result result =
        sandbox().allowDomain("127.0.0.8/29").run(greet("127.0.0.9:" + inBlock.port(), local));
    assertThat(succeeds(result)).isEqualTo("hello failed");
  }

  @Test
  void noDatagramReachesTheHost() throws Exception {
    DatagramChannel decoy = closeLater(DatagramChannel.open(StandardProtocolFamily.INET));
    decoy.bind(new InetSocketAddress("127.0.0.1", 0)).configureBlocking(false);
    var send =
        python(
            """
            import socket, sys
            to = ('127.0.0.1', int(sys.argv[1]))
            for send in (lambda s: s.sendto(b'x', to), lambda s: s.sendmsg([b'x'], [], 0, to),
                         lambda s: (s.connect(to), s.send(b'x'))):
                try:
                    send(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
                except OSError:
                    pass
            """,
            decoy.socket().getLocalPort());
    succeeds(sandbox().run(send));
    succeeds(sandbox().allowDomain("*").run(send));
    assertThat(decoy.receive(ByteBuffer.allocate(1))).isNull();
    TestHost.run(send);
    eventually("a datagram arrives", () -> decoy.receive(ByteBuffer.allocate(1)) != null);
  }

  @Test
  void aListenerSeesEveryConnection() throws Exception {
    List<Connection> seen = new CopyOnWriteArrayList<>();
    Result result =
        sandbox()
            .mapHost("first.test", echo.address())
            .mapHost("down.test", new InetSocketAddress("127.0.0.1", Servers.freePort()))
            .onConnection(seen::add)
            .run(greet("first.test:7", "down.test:7", "second.test:7"));
    assertThat(succeeds(result)).isEqualTo("hello failed unknown");
    assertThat(serious(result)).containsExactly(reported(result, HOST, "second.test"));
    eventually(
        "three hosts are told", () -> seen.stream().map(Connection::host).distinct().count() == 3);
    assertThat(seen)
        .extracting(c -> c.host() + ":" + c.port() + " " + c.outcome() + " " + c.bytesReceived())
        .containsOnly("first.test:7 CONNECTED 6", "down.test:7 FAILED 0", "second.test:0 DENIED 0");
  }
}
