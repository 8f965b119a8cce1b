package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** No work is lost in silence when a command is ended, or when the caller's own code fails. */
final class EndingsTest extends Conformance {
  @Test
  void destroyGivesEveryProcessTermAndTimeToCleanUp() throws Exception {
    String worker =
        """
        import os, signal, sys, time
        if sys.argv[1] == 'apart': os.setsid()
        def clean(*_):
            time.sleep(0.2)
            os.unlink(sys.argv[1])
            os._exit(0)
        signal.signal(signal.SIGTERM, clean)
        open(sys.argv[1], 'w').close()
        if sys.argv[1] == 'stopped': os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(600)
        """;
    String script = "for n in plain apart stopped; do python3 -IS -c \"$1\" $n & done; wait";
    SandboxedProcess process = start(writable(), sh(script, worker));
    eventually("each worker holds its lock", () -> work.toFile().list().length == 3);

    process.destroy();

    assertThat(process.waitFor()).isEqualTo(143);
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void graceEndsForAProcessThatOutlivesTheCommand() throws Exception {
    String mark = Processes.newMark();
    SandboxedProcess process = start(sandbox(), sh("(trap '' TERM; sleep \"$1\"); true", mark));
    Processes.awaitSleepers(mark, 1);

    process.destroy();

    assertThat(process.waitFor()).isEqualTo(143);
    assertThat(Processes.marked(mark)).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void whatWasSentToASlowHostIsDeliveredOrReported() throws Exception {
    ServerSocket server = closeLater(new ServerSocket(0, 2, InetAddress.getByName("127.0.0.1")));
    server.setSoTimeout((int) PATIENCE.toMillis());
    Sandbox.Builder mapped =
        sandbox().mapHost("slow.test", (InetSocketAddress) server.getLocalSocketAddress());
    String fillEveryBuffer =
        """
        import socket
        s, sent = socket.create_connection(('slow.test', 7), 30), 0
        s.settimeout(0.5)
        try:
            while True: sent += s.send(bytes(65536))
        except TimeoutError:
            print(sent)
        """;
    SandboxedProcess patient = start(mapped, python(fillEveryBuffer));
    try (Socket first = server.accept()) {
      SandboxedProcess killed = start(mapped, python(fillEveryBuffer));
      int sent = Integer.parseInt(Processes.readLine(patient));
      Processes.readLine(killed);

      reported(killed.destroyForcibly().result(), Violation.Kind.FAILURE, "slow.test:7");

      assertThat(first.getInputStream().readAllBytes()).hasSize(sent);
      assertThat(serious(patient.result())).isEmpty();
    }
  }

  @Test
  void inputThatBreaksOffNeverLooksComplete() {
    for (Exception failure : List.of(new IOException("disk"), new TimeoutException("undeclared"))) {
      InputStream broken =
          new InputStream() {
            @Override
            public int read() {
              throw undeclared(failure);
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
              return read();
            }
          };
      InputStream input = new SequenceInputStream(new ByteArrayInputStream(new byte[4]), broken);

      assertThatThrownBy(() -> writable().run(sh("cat >/dev/null; touch done").stdin(input)))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("input could not be read")
          .hasCause(failure);
      assertThat(work).isEmptyDirectory();
    }
  }

  @Test
  void inputThatTheCommandDoesNotWantIsNoFailure() {
    succeeds(sandbox().run(Command.of("true").stdin(new byte[4 << 20])));
  }

  @Test
  void anOutputStreamMayThrowAnything() {
    Exception failure = new TimeoutException("undeclared");
    OutputStream broken =
        new OutputStream() {
          @Override
          public void write(int b) {
            throw undeclared(failure);
          }
        };

    assertThatThrownBy(() -> sandbox().run(Command.of("yes").stdout(broken))).hasCause(failure);
  }

  @Test
  void listenersAreStillCalledAfterOneHasThrown() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    fails(
        sandbox()
            .onViolation(
                violation -> {
                  Thread.currentThread().interrupt();
                  throw undeclared(new IOException("undeclared"));
                })
            .onViolation(violation -> seen.add(violation.target() + Thread.interrupted()))
            .run(sh("echo >a; echo >b")));

    eventually("the last refusal is heard of", () -> seen.contains(work + "/bfalse"));
    assertThat(seen).contains(work + "/afalse");
  }

  /** Throws a checked exception that no signature declares, as Kotlin does. */
  @SuppressWarnings("unchecked")
  private static <T extends Exception> RuntimeException undeclared(Exception failure) throws T {
    throw (T) failure;
  }
}
