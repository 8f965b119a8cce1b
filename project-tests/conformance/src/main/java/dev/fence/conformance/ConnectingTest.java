package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A connect whose outcome is not yet known behaves as one to a distant host does. */
@EnabledOnOs(OS.LINUX)
final class ConnectingTest extends Conformance {
  private static final String PRELUDE =
      """
      import ctypes, errno, os, select, signal, socket, struct, sys, threading
      def outcome(s):
          select.select([], [s], [])
          return errno.errorcode.get(s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), 'ok')
      def raw_connect(s, address):
          packed = struct.pack('=H', 2) + struct.pack('!H4s8x', address[1], socket.inet_aton(address[0]))
          if ctypes.CDLL(None, use_errno=True).connect(s.fileno(), packed, 16) == 0: return 'ok'
          return errno.errorcode[ctypes.get_errno()]
      unanswered = (socket.gethostbyname('asked.test'), 7)
      """;

  /** The prompt about {@code asked.test} stays open, so nothing is ever dialled for it. */
  private final CompletableFuture<Boolean> answer = new CompletableFuture<>();

  private Sandbox.Builder asking() {
    return sandbox().onUnlistedHost((host, port) -> answer);
  }

  private static Command program(String body) {
    return python(PRELUDE + body);
  }

  private Sandbox.Builder echoing() throws IOException {
    return asking()
        .mapHost("first.test", closeLater(new Servers.Echo()).address())
        .mapHost("down.test", new InetSocketAddress("127.0.0.1", Servers.freePort()));
  }

  @Test
  void nonBlockingConnectsReturnAtOnceAndEndAsTheHostDecides() throws Exception {
    // Held for even 300 ms each, these would outlast the test.
    String body =
        """
        sockets = [socket.socket() for _ in range(500)]
        for s in sockets:
            s.setblocking(False)
            assert raw_connect(s, unanswered) == 'EINPROGRESS'
        assert raw_connect(sockets[0], unanswered) == 'EALREADY'
        print(select.select([], sockets, [], 0)[1], flush=True)
        print(*{outcome(s) for s in sockets})
        """;
    SandboxedProcess process = start(asking(), program(body));

    assertThat(Processes.readLine(process)).isEqualTo("[]");
    answer.complete(false);
    assertThat(Processes.readLine(process)).isEqualTo("ECONNREFUSED");
  }

  @Test
  void theOutcomeNeedsNoSecondSyn() throws Exception {
    String body =
        """
        for name in 'first.test', 'down.test':
            for bound in None, ('', 0), ('127.0.0.1', 0):
                s = socket.socket()
                if bound: s.bind(bound)
                s.setblocking(False)
                assert raw_connect(s, (socket.gethostbyname(name), 7)) == 'EINPROGRESS'
                print(outcome(s))
        s = socket.socket()
        s.setblocking(False)
        raw_connect(s, (socket.gethostbyname('first.test'), 7))
        outcome(s)
        retransmitted = struct.unpack_from('I', s.getsockopt(6, socket.TCP_INFO, 104), 100)[0]
        print(retransmitted <= 1)  # A simultaneous open counts its SYN-ACK.
        s = socket.socket()
        s.setblocking(False)
        down = (socket.gethostbyname('down.test'), 7)
        raw_connect(s, down)
        select.select([], [s], [])
        print(raw_connect(s, down))
        """;
    assertThat(succeeds(echoing().run(program(body))).replace('\n', ' '))
        .isEqualTo("ok ok ok ECONNREFUSED ECONNREFUSED ECONNREFUSED True ECONNREFUSED");
  }

  @Test
  void aSignalOrTheSendTimeoutEndsABlockingConnect() {
    String body =
        """
        listener = socket.socket(socket.AF_UNIX)
        listener.bind('\\0full-%d' % os.getpid())
        listener.listen(0)
        socket.socket(socket.AF_UNIX).connect(listener.getsockname())
        def timed(family):
            s = socket.socket(family)
            s.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack('ll', 0, 50000))
            return s
        print(raw_connect(timed(socket.AF_INET), unanswered))
        print(errno.errorcode[timed(socket.AF_UNIX).connect_ex(listener.getsockname())])
        signal.signal(signal.SIGALRM, lambda *_: None)
        for threads in 1, 2:
            if threads == 2: threading.Thread(target=threading.Event().wait, daemon=True).start()
            signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
            print(raw_connect(socket.socket(), unanswered))
            signal.setitimer(signal.ITIMER_REAL, 0)
        """;
    assertThat(succeeds(asking().run(program(body))).lines())
        .containsExactly("EINPROGRESS", "EAGAIN", "EINTR", "EINTR");
  }

  @Test
  void aHandlerThatRestartsCallsLeavesTheConnectWaiting() throws Exception {
    String body =
        """
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.siginterrupt(signal.SIGALRM, False)
        os.set_blocking(1, False)
        signal.set_wakeup_fd(1)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        print(raw_connect(socket.socket(), unanswered))
        signal.setitimer(signal.ITIMER_REAL, 0)
        """;
    SandboxedProcess process = start(asking(), program(body));

    Processes.readUntil(process, "\16\16\16"); // The handler writes the signal's number.
    answer.complete(false);

    assertThat(Processes.readLine(process)).matches("\16*(ECONNREFUSED|EPERM)");
  }

  @Test
  void pythonSeesNoSocksProxyAndDenyEnvRemovesTheVariables() throws Exception {
    String proxies = "import urllib.request as r; print(r.getproxies()['all'])";
    Command names = sh("env | grep -io '^[a-z]*_proxy' | LC_ALL=C sort | xargs");

    assertThat(succeeds(echoing().run(python(proxies)))).startsWith("http://127.0.0.1:");
    assertThat(succeeds(echoing().run(sh("echo $ALL_PROXY")))).startsWith("socks5h://127.0.0.1:");
    assertThat(succeeds(echoing().denyEnv("ALL_PROXY", "http*").run(names)))
        .isEqualTo("NO_PROXY no_proxy");
  }
}
