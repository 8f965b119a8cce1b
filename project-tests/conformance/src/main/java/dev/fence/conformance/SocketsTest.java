package dev.fence.conformance;

import static dev.fence.conformance.Clients.greet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Connection;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Sockets to an allowed host behave as they do with no sandbox. */
@EnabledOnOs(OS.LINUX)
final class SocketsTest extends Conformance {
  private Sandbox.Builder echoing() throws IOException {
    return sandbox().mapHost("first.test", closeLater(new Servers.Echo()).address());
  }

  @Test
  void everyStyleOfConnectingWorks() throws Exception {
    String program =
        """
        import errno, select, socket
        for family in (socket.AF_INET, socket.AF_INET6):
            for blocking in (True, False):
                s = socket.socket(family)
                s.setblocking(blocking)
                s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                events = select.epoll()
                events.register(s, select.EPOLLIN)
                address = socket.getaddrinfo('first.test', 7, family)[0][4]
                assert s.connect_ex(address) in (0, errno.EINPROGRESS)
                assert events.poll(30)[0][1] == select.EPOLLIN
                assert s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == 0
                assert s.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
                s.setblocking(True)
                s.sendall(b'back')
                s.shutdown(socket.SHUT_WR)
                print(*s.makefile().read().split())
        """;
    assertThat(succeeds(echoing().run(python(program))).lines())
        .hasSize(4)
        .containsOnly("hello back");
  }

  @Test
  void anUnreachableHostIsAFailedConnectAndNoViolation() throws Exception {
    String program =
        """
        import socket
        for timeout in (None, 30):
            try:
                socket.create_connection(('down.test', 7), timeout)
                print('connected')
            except ConnectionError:
                print('failed')
        """;
    Result result =
        sandbox()
            .mapHost("down.test", new InetSocketAddress("127.0.0.1", Servers.freePort()))
            .run(python(program));
    assertThat(succeeds(result).lines()).containsExactly("failed", "failed");
    assertThat(serious(result)).isEmpty();
  }

  @Test
  void aThousandConnectionsAreOpenAtOnce() throws Exception {
    String program =
        """
        import resource, socket
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        address = (socket.gethostbyname('first.test'), 7)
        sockets = [socket.create_connection(address) for _ in range(1000)]
        for i, s in enumerate(sockets):
            s.sendall(b'%04d' % i)
        print(sum(s.recv(10, socket.MSG_WAITALL) == b'hello\\n%04d' % i for i, s in enumerate(sockets)))
        """;
    assertThat(succeeds(echoing().run(python(program)))).isEqualTo("1000");
  }

  @Test
  void bulkDataArrivesIntactAfterAStall() throws Exception {
    String program =
        """
        import os, socket, threading, time
        data = os.urandom(32 << 20)
        s = socket.create_connection(('first.test', 7))
        threading.Thread(target=lambda: (s.sendall(data), s.shutdown(socket.SHUT_WR))).start()
        time.sleep(0.3)
        print(s.makefile('rb').read() == b'hello\\n' + data)
        """;
    assertThat(succeeds(echoing().run(python(program)))).isEqualTo("True");
  }

  @Test
  void bulkDataIsCountedExactly() throws Exception {
    String program =
        """
        import socket, threading
        s = socket.create_connection(('first.test', 7))
        threading.Thread(target=lambda: (s.sendall(bytes(16 << 20)), s.shutdown(socket.SHUT_WR))).start()
        s.makefile('rb').read()
        """;
    CompletableFuture<Connection> seen = new CompletableFuture<>();
    succeeds(echoing().onConnection(seen::complete).run(python(program)));
    Connection connection = seen.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(connection.bytesSent()).isEqualTo(16 << 20);
    assertThat(connection.bytesReceived()).isEqualTo((16 << 20) + "hello\n".length());
  }

  @Test
  void aDownloadThatBreaksOffNeverLooksComplete() throws Exception {
    ServerSocket server = closeLater(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
    server.setSoTimeout((int) PATIENCE.toMillis());
    String program =
        """
        import socket
        for _ in range(40):
            with socket.create_connection(('first.test', 7)) as s:
                s.sendall(b'?')
                try:
                    while s.recv(1 << 20): pass
                    print('ended')
                except ConnectionResetError:
                    print('reset')
        """;
    Sandbox sandbox =
        closeLater(
            sandbox()
                .mapHost("first.test", (InetSocketAddress) server.getLocalSocketAddress())
                .build());
    CompletableFuture<Result> run =
        CompletableFuture.supplyAsync(() -> sandbox.run(python(program)));
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      try (Socket client = server.accept()) {
        assertThat(client.getInputStream().read()).isEqualTo('?');
        client.getOutputStream().write(new byte[(1 + i) * 100_000]);
        boolean reset = i % 4 != 0;
        client.setSoLinger(reset, 0);
        expected.add(reset ? "reset" : "ended");
      }
    }
    assertThat(succeeds(run.get()).lines()).isEqualTo(expected);
  }

  @Test
  void whatACommandSentJustBeforeItEndedIsDelivered() throws Exception {
    ServerSocket server = closeLater(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
    server.setSoTimeout((int) PATIENCE.toMillis());
    String program =
        """
        import os, socket
        s = socket.create_connection(('first.test', 7))
        s.sendall(bytes(50000))
        os._exit(0)
        """;
    succeeds(
        sandbox()
            .mapHost("first.test", (InetSocketAddress) server.getLocalSocketAddress())
            .run(python(program)));
    try (Socket client = server.accept()) {
      assertThat(client.getInputStream().readAllBytes()).hasSize(50_000);
    }
  }

  @Test
  void theMachinesOwnNameIsNoViolation() {
    Result result = sandbox().run(python("import socket; socket.gethostbyname(socket.getfqdn())"));
    succeeds(result);
    assertThat(serious(result)).isEmpty();
  }

  @Test
  void anAllowedHostNeedsNoReadGrant() throws Exception {
    assertThat(succeeds(echoing().defaultDenyRead().run(greet("first.test:7")))).isEqualTo("hello");
  }

  @Test
  void aJvmKeepsItsOptionsAndGetsNoneOfOurs() throws Exception {
    Command print = sh("echo \"${JAVA_TOOL_OPTIONS-unset}\"");
    assertThat(succeeds(echoing().run(print))).isEqualTo("unset");
    assertThat(succeeds(echoing().run(print.environment("JAVA_TOOL_OPTIONS", "-Dmine=1"))))
        .isEqualTo("-Dmine=1");
  }

  @Test
  void interfacesAndLoopbackDatagramsWorkOffline() {
    Result result = sandbox().run(java(Offline.class));
    assertThat(succeeds(result)).isEqualTo("true 7");
    assertThat(serious(result)).isEmpty();
  }

  /** Does what Gradle does to guard its locks. */
  static final class Offline {
    private Offline() {}

    public static void main(String[] args) throws IOException {
      InetAddress loopback = InetAddress.getByName("127.0.0.1");
      boolean listed =
          NetworkInterface.networkInterfaces()
              .flatMap(NetworkInterface::inetAddresses)
              .anyMatch(loopback::equals);
      try (DatagramSocket receiver = new DatagramSocket(0);
          DatagramSocket sender = new DatagramSocket(0, loopback)) {
        receiver.setSoTimeout(30_000);
        sender.send(new DatagramPacket(new byte[] {7}, 1, loopback, receiver.getLocalPort()));
        DatagramPacket packet = new DatagramPacket(new byte[1], 1);
        receiver.receive(packet);
        System.out.println(listed + " " + packet.getData()[0]);
      }
    }
  }
}
