package dev.fence.conformance;

import static dev.fence.conformance.Clients.greet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command's listeners: who reaches them, and who does not. */
@EnabledOnOs(OS.LINUX)
final class PortsTest extends Conformance {
  /** Listens once it has read a line, prints its port, and tells each visitor a word. */
  private static Command service(String address, int port, String word) {
    return python(
        """
        import socket, sys
        address, port, word = sys.argv[1:]
        sys.stdin.readline()
        s = socket.socket(socket.AF_INET6 if ':' in address else socket.AF_INET)
        if address != 'unbound':
            s.bind((address, int(port)))
        s.listen()
        print(s.getsockname()[1], flush=True)
        while True:
            with s.accept()[0] as visitor:
                visitor.sendall(word.encode())
        """,
        address,
        port,
        word);
  }

  private static String visit(InetSocketAddress address) throws IOException {
    try (Socket socket = new Socket(address.getAddress(), address.getPort())) {
      socket.setSoTimeout((int) PATIENCE.toMillis());
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private static int listen(SandboxedProcess service) throws IOException {
    service.getOutputStream().close();
    return Integer.parseInt(service.inputReader(UTF_8).readLine());
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "0.0.0.0", "::"})
  void anExposedPortLeadsToTheServiceWhileItRuns(String address) throws Exception {
    int port = Servers.freePort();
    SandboxedProcess service = start(sandbox().exposePort(port), service(address, port, "inside"));
    assertThat(service.awaitPort(port, Duration.ofMillis(50))).isFalse();
    service.getOutputStream().close();
    assertThat(service.awaitPort(port, PATIENCE)).isTrue();
    InetSocketAddress exposed = service.hostAddress(port);
    assertThat(exposed).isEqualTo(new InetSocketAddress("127.0.0.1", port));
    assertThat(visit(exposed)).isEqualTo("inside");
    service.destroyForcibly().waitFor();
    assertThatThrownBy(() -> visit(exposed)).isInstanceOf(ConnectException.class);
  }

  @Test
  void aBusyHostPortIsAnErrorBeforeLaunch() throws Exception {
    int port = closeLater(new Servers.Echo()).port();
    assertThatThrownBy(() -> writable().exposePort(port).run("touch", "ran"))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining(Integer.toString(port));
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void twoCommandsListenOnTheSamePortAtOnce() throws Exception {
    int port = Servers.freePort();
    Sandbox sandbox = closeLater(sandbox().exposeOnFreePort(port).build());
    SandboxedProcess one = sandbox.start(service("127.0.0.1", port, "one"));
    SandboxedProcess two = sandbox.start(service("127.0.0.1", port, "two"));
    listen(one);
    listen(two);
    assertThat(visit(one.hostAddress(port))).isEqualTo("one");
    assertThat(visit(two.hostAddress(port))).isEqualTo("two");
  }

  @Test
  void aCommandReachesItsOwnListenerWithNoRule() {
    String program =
        """
        import socket
        with socket.create_server(('', 0)) as server:
            client = socket.create_connection(('localhost', server.getsockname()[1]))
            server.accept()[0].sendall(b'own')
            print(client.recv(3).decode())
        """;
    assertThat(succeeds(sandbox().run(python(program)))).isEqualTo("own");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::", "unbound"})
  void aWildcardListenerOpensNoInterfaceOfTheHost(String address) throws Exception {
    int port = listen(start(sandbox(), service(address, 0, "inside")));
    String listeners =
        Files.readString(Path.of("/proc/net/tcp")) + Files.readString(Path.of("/proc/net/tcp6"));
    assertThat(listeners).doesNotContainPattern(" 0+:%04X 0+:0000 0A".formatted(port));
  }

  @Test
  void oneSandboxCannotReachAnothersListener() throws Exception {
    String theirs = "127.0.0.1:" + listen(start(sandbox(), service("127.0.0.1", 0, "inside")));
    assertThat(succeeds(sandbox().allowDomain("*").run(greet(theirs)))).isEqualTo("failed");
  }

  @Test
  void aProxyServesOnlyItsOwnCommand() throws Exception {
    Servers.Web web = closeLater(new Servers.Web());
    int port = Servers.freePort();
    String fetch = "curl -fsS -m 30 -x http://127.0.0.1:" + port + " http://first.test/";
    SandboxedProcess owner =
        start(
            sandbox().mapHost("first.test", web.address()).httpProxyPort(port),
            sh(fetch + "own; echo; read line"));
    assertThat(owner.inputReader(UTF_8).readLine()).isEqualTo("hello");
    fails(sandbox().allowLocalOutbound().run(sh(fetch + "borrowed")));
    TestHost.run(sh("! " + fetch + "host"));
    assertThat(web.paths).containsExactly("/own");
  }

  @Test
  void theProxyPortsCanBeFixed() throws Exception {
    int http = Servers.freePort();
    int socks = Servers.freePort();
    String script =
        "curl -fsS http://first.test/ && curl -fsS -x $all_proxy http://first.test/ &&"
            + " echo \" $http_proxy $all_proxy\"";
    Sandbox.Builder builder =
        sandbox().mapHost("first.test", closeLater(new Servers.Web()).address());
    assertThat(succeeds(builder.httpProxyPort(http).socksProxyPort(socks).run(sh(script))))
        .isEqualTo("hellohello http://127.0.0.1:%d socks5h://127.0.0.1:%d", http, socks);
  }
}
