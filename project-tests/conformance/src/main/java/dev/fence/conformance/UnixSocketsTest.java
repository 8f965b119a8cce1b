package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Violation;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A command's own Unix sockets work, and those outside need a grant. */
final class UnixSocketsTest extends Conformance {
  private static final String CLIENTS =
      """
      def stream(): return socket.socket(socket.AF_UNIX)
      def datagram(): return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
      """;

  /** Binds {@code stream} and {@code datagram} in a folder, and on Linux their abstract twins. */
  private void listenIn(Path folder) throws Exception {
    String server =
        """
        import socket, sys
        held = []
        for prefix in ['', '\\0'] if sys.platform == 'linux' else ['']:
            for name, kind in ('stream', socket.SOCK_STREAM), ('datagram', socket.SOCK_DGRAM):
                held.append(socket.socket(socket.AF_UNIX, kind))
                held[-1].bind(f'{prefix}{sys.argv[1]}/{name}')
                if name == 'stream': held[-1].listen(50)
        print('ready', flush=True)
        sys.stdin.read()
        """;
    Processes.readLine(startDecoy(python(server, folder)));
  }

  private static Acts reaching(String folder) {
    return Acts.of(
            "stream().connect(d + '/stream')",
            "datagram().connect(d + '/datagram')",
            "datagram().sendto(b'x', d + '/datagram')",
            "datagram().sendmsg([b'x'], [], 0, d + '/datagram')",
            // macOS lets no connected socket send elsewhere.
            (TestHost.isLinux() ? "socket.socketpair(type=socket.SOCK_DGRAM)[0]" : "datagram()")
                + ".sendto(b'x', d + '/datagram')")
        .after(CLIENTS + "d = '" + folder + "'");
  }

  @Test
  void ownSocketsWorkOffline() {
    Result result =
        Acts.of(
                "a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [0]); assert socket.recv_fds(b, 1, 1)[1]",
                "s = stream(); s.bind(t + '/s'); s.listen(); c = stream(); c.connect(t + '/s'); c.send(b'x'); assert s.accept()[0].recv(1)",
                "s = stream(); s.bind('relative'); s.listen(); stream().connect('relative')",
                "s = datagram(); s.bind(t + '/d'); datagram().sendto(b'x', t + '/d'); assert s.recv(1)",
                "import asyncio; asyncio.run(asyncio.sleep(0))",
                "import multiprocessing as m; c = m.get_context('fork'); assert c.Pool(2).map(abs, [-1]) == [1]; c.Manager().list().append(1)")
            .after(CLIENTS + "t = os.environ['TMPDIR']")
            .allowedIn(TestHost.isLinux() ? writable() : writable().allowUnixSocket(work));

    assertThat(serious(result)).isEmpty();
  }

  @Test
  void outsideSocketNeedsAGrant() throws Exception {
    listenIn(outside);
    Acts reach = reaching("../outside");

    Result result = reach.refusedIn(sandbox());

    assertThat(reported(result, Violation.Kind.SOCKET, outside.resolve("stream")).remedy())
        .contains("allowUnixSocket");
    reach.refusedIn(sandbox().allowUnixSocket(outside.resolve("another")));
    reach.allowedIn(
        sandbox().allowUnixSocket(outside.resolve("stream"), outside.resolve("datagram")));
    reach.allowedIn(sandbox().allowAllUnixSockets());
  }

  @Test
  void grantedSocketInTmpIsReached() throws Exception {
    Path folder = newFolderIn("/tmp");
    listenIn(folder);

    reaching(folder.toString()).refusedIn(sandbox());
    reaching(folder.toString()).allowedIn(sandbox().allowUnixSocket(folder));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void socketIsNotOwnedForLyingInAWritableFolderOrTakingAnOwnName() throws Exception {
    listenIn(work);

    reaching(".").refusedIn(writable());
    Acts.of(
            "own('a'); os.symlink('stream', 'a'); stream().connect('a')",
            "own('b'); os.link('stream', 'b'); stream().connect('b')",
            "own('c'); os.rename('stream', 'c'); stream().connect('c')")
        .after(CLIENTS + "def own(name): stream().bind(name); os.unlink(name)")
        .refusedIn(writable());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void abstractSocketIsReachedOnlyIfTheCommandBoundIt() throws Exception {
    listenIn(outside);
    Acts reach = reaching("\\0" + outside);

    reach.refusedIn(sandbox());

    reach.allowedUnconfined(work);
    Acts.of("s = stream(); s.bind(name); s.listen(); stream().connect(name)")
        .after(CLIENTS + "name = '\\0" + work + "'")
        .allowedIn(sandbox());
  }
}
