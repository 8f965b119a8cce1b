package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Limit;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What the commands of a session share, and what stays each one's own. */
final class SessionTest extends Conformance {
  /** Says hello to every client, of a TCP port or a Unix socket, and lets its parent end. */
  private static final String SERVER =
      """
      import os, socket, sys
      to = sys.argv[1]
      s = socket.socket() if to.isdigit() else socket.socket(socket.AF_UNIX)
      s.bind(('127.0.0.1', int(to)) if to.isdigit() else os.path.expandvars(to)); s.listen()
      if os.fork() == 0:
          while True: s.accept()[0].send(b'hello')
      """;

  private static final String CLIENT =
      """
      import os, socket, sys
      to = sys.argv[1]
      s = socket.socket() if to.isdigit() else socket.socket(socket.AF_UNIX)
      s.connect(('127.0.0.1', int(to)) if to.isdigit() else os.path.expandvars(to))
      print(s.recv(9).decode())
      """;

  private final String mark = Processes.newMark();

  @AfterEach
  void killSurvivors() {
    Processes.marked(mark).forEach(ProcessHandle::destroyForcibly);
  }

  private Session open(Sandbox.Builder builder) {
    return closeLater(builder.build()).openSession();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void laterCommandsReachAnEarlierOnesServersAndOtherSessionsDoNot() throws IOException {
    Sandbox sandbox = closeLater(sandbox().build());
    Session session = sandbox.openSession();
    Session other = sandbox.openSession();
    String socket = "/tmp/" + mark + ".socket";

    for (Object address : List.of(Servers.freePort(), socket)) {
      succeeds(session.run(python(SERVER, address)));

      Result result = session.run(python(CLIENT, address));
      assertThat(succeeds(result)).isEqualTo("hello");
      quiet(result);
      fails(other.run(python(CLIENT, address)));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tempFilesLastAsLongAsTheSession() {
    Session session = open(sandbox());
    Path folder = Path.of("/tmp", mark);
    String make = "mkdir $1 && printf '#!/bin/sh\\npwd >> log' > $1/run && chmod +x $1/run";
    succeeds(session.run(sh(make + " && echo own > ${TMPDIR}/own", folder)));

    succeeds(session.run(Command.of(folder + "/run").directory(folder)));

    assertThat(succeeds(session.run(sh("cat $1/log $TMPDIR/own && rm $1/log", folder))))
        .isEqualTo(folder + "\nown");
    session.close();
    assertThat(folder).doesNotExist();
  }

  @Test
  void runReturnsAllOutputThoughAJobKeepsThePipes() throws Exception {
    Session session = open(sandbox());

    Result result =
        session.run(sh("sleep $1 & head -c 300000 /dev/zero; echo no >&2; exit 3", mark));

    assertThat(result.exitCode()).isEqualTo(3);
    assertThat(result.stdoutBytes()).hasSize(300_000);
    assertThat(result.stderr()).isEqualTo("no\n");
    Processes.awaitSleepers(mark, 1);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void laterCommandSignalsAnEarlierJobButNotTheHost() throws Exception {
    Session session = open(sandbox());
    Process decoy = startDecoy(Command.of("sleep", "600"));
    String job = succeeds(session.run(sh("sleep $1 & echo $!", mark)));
    Processes.awaitSleepers(mark, 1);

    fails(session.run(sh("kill $1", decoy.pid())));
    quiet(session.run(sh("kill $1", job)));

    Processes.awaitSleepers(mark, 0);
    assertThat(decoy.isAlive()).isTrue();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void jobsOutputAndViolationsBelongToTheCommandThatStartedIt() throws Exception {
    Session session = open(writable());
    Path denied = outside.resolve("late");
    String job =
        "(until [ -e go ]; do sleep .01; done; echo late; touch $1; getent hosts a.test) &";
    SandboxedProcess first = session.start(sh(job + "\necho early", denied));
    assertThat(Processes.readLine(first)).isEqualTo("early");
    assertThat(first.waitFor()).isZero();

    SandboxedProcess second = session.start(sh("touch go; read done"));
    assertThat(first.getInputStream().readAllBytes()).asString().isEqualTo("late\n");
    Processes.proceed(second);

    quiet(second.result());
    reported(first.result(), Violation.Kind.WRITE, denied);
    reported(first.result(), Violation.Kind.HOST, "a.test");
  }

  @Test
  void timeoutEndsOnlyThatCommandsTree() throws Exception {
    Session session = open(sandbox().timeout(Duration.ofSeconds(20)));
    String doomed = Processes.newMark();
    succeeds(session.run(sh("sleep $1 &", mark)));

    Result result =
        session.run(sh("(sleep $1 &); sleep $1", doomed).timeout(Duration.ofMillis(200)));

    assertThat(result.timedOut()).isTrue();
    assertThat(Processes.marked(doomed)).isEmpty();
    Processes.awaitSleepers(mark, 1);
    succeeds(session.run("true"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void killingALauncherFreesNoJobAndSparesTheSession() throws Exception {
    Session session = open(sandbox());

    SandboxedProcess process = session.start(sh("sleep $1 & read go; kill -9 $PPID && wait", mark));
    Processes.proceed(process);
    process.result();
    Result next = session.run("true");

    // Without namespaces the signal is refused, and so the job is still the launcher's.
    Processes.awaitSleepers(mark, TestHost.usesBubblewrap() ? 0 : 1);
    succeeds(next);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void exposedPortLeadsToAJob() throws Exception {
    int port = Servers.freePort();
    Session session = open(sandbox().exposeOnFreePort(port));
    session.start(python(SERVER, port));

    assertThat(session.awaitPort(port, PATIENCE)).isTrue();
    try (Socket client = new Socket("127.0.0.1", session.hostAddress(port).getPort())) {
      assertThat(client.getInputStream().readNBytes(5)).asString().isEqualTo("hello");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void processLimitCoversTheWholeSession() throws Exception {
    Session session = open(sandbox().limitProcesses(10));
    String six = "for i in 1 2 3 4 5 6; do sleep $1 & done";
    succeeds(session.run(sh(six, mark)));

    Result second = session.run(sh(six + "; wait", mark));

    assertThat(second.limit()).contains(Limit.PROCESSES);
    Processes.awaitSleepers(mark, 0);
    succeeds(session.run(sh(six, mark)));
  }

  @Test
  void commandsRunSideBySide() {
    Session session = open(sandbox());

    List<String> outputs =
        IntStream.range(0, 20).mapToObj(i -> session.start(sh("exit $1", i))).toList().stream()
            .map(process -> "" + process.result().exitCode())
            .toList();

    assertThat(outputs).isEqualTo(IntStream.range(0, 20).mapToObj(i -> "" + i).toList());
  }

  @Test
  void closingTheSandboxEndsTheSessionsJobs() throws Exception {
    Sandbox sandbox = closeLater(sandbox().build());
    Session session = sandbox.openSession();
    succeeds(session.run(sh("sleep $1 & (sleep $1 &)", mark)));
    Processes.awaitSleepers(mark, 2);

    sandbox.close();

    assertThat(Processes.marked(mark)).isEmpty();
    assertThatThrownBy(() -> session.run("true")).hasMessageContaining("session is closed");
    assertThatThrownBy(sandbox::openSession).hasMessageContaining("sandbox is closed");
  }

  /** Leaves a job and a temp file in a session, prints where that is, and waits to be killed. */
  static final class Abandoner {
    public static void main(String[] args) throws IOException {
      Session session = Sandbox.builder().build().openSession();
      String script = "sleep $1 & touch $TMPDIR/$1; echo $TMPDIR/$1";
      System.out.print(session.run(sh(script, args[0])).stdout());
      var unused = System.in.read();
    }
  }

  @Test
  void killingTheJvmLeavesNothing() throws Exception {
    Process jvm = TestHost.jvm(Abandoner.class, mark).start();
    closeLater(jvm::destroyForcibly);
    Path temp = Path.of(Processes.readLine(jvm));
    Processes.awaitSleepers(mark, 1);
    List<ProcessHandle> all = jvm.descendants().toList();

    jvm.destroyForcibly();

    eventually("all have ended", () -> all.stream().allMatch(p -> p.info().command().isEmpty()));
    eventually("the temp file is gone", () -> !temp.toFile().exists());
    Processes.awaitSleepers(mark, 0);
  }
}
