package dev.fence.macos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.sun.net.httpserver.HttpServer;
import dev.fence.Command;
import dev.fence.Enforcement;
import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the launch path against STAND-INS for {@code sandbox-exec} and {@code log}. These tests show
 * how commands start, end and are reported. They show nothing about confinement.
 */
@Timeout(120)
class StandInLaunchTest {
  private static final String JAVA = System.getProperty("java.home") + "/bin/java";

  /**
   * Starts a sleeper that leaves its parent and its session, and prints its pid. On macOS it stays
   * in the session, since the environment of the system's perl may be hidden there.
   */
  private static final String DAEMON =
      "perl -MPOSIX -e '$|=1; fork and exit; setsid if $^O ne q(darwin);"
          + " print \"$$\\n\"; close STDOUT; sleep 60'";

  @TempDir(factory = ShortTempDir.class)
  Path folder;

  private Trials trials;

  @BeforeEach
  void installStandIns() throws IOException {
    trials = StandInBackend.install(folder);
  }

  @AfterEach
  void nothingIsLeft() {
    assertThat(List.of("T", "C", "0"))
        .allSatisfy(name -> assertThat(folder.resolve(name)).isEmptyDirectory());
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  private Sandbox.Builder reporting() {
    return StandInBackend.builder().workingDirectory(folder);
  }

  private Sandbox.Builder quiet() {
    return reporting().waive(Protection.VIOLATION_REPORTS);
  }

  private static boolean runs(String pid) {
    return Tools.output("/bin/ps", "-o", "stat=", "-p", pid.strip()).matches("[^Z].*");
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(20);
    }
  }

  @Test
  void passesArgumentsVariablesStreamsAndStatusUnchanged() {
    Result result =
        quiet()
            .run(
                Command.of(
                        "/bin/sh",
                        "-c",
                        "printf '[%s]' \"$@\" \"$V\"; cat; pwd -P >&2; exit 65",
                        "sh",
                        "a b!",
                        "\"'\\\n",
                        "\u65e5\u672c",
                        "")
                    .environment("V", "x=\n")
                    .stdin("input"));
    assertThat(result.stdout()).isEqualTo("[a b!][\"'\\\n][\u65e5\u672c][][x=\n]input");
    assertThat(result.stderr()).endsWith(folder.getFileName() + "\n");
    assertThat(result.exitCode()).isEqualTo(65);
  }

  @Test
  void carriesMoreOutputThanAPipeHolds() {
    Result result = quiet().run(Command.shell("head -c 500000 /dev/zero"));
    assertThat(result.stdout()).hasSize(500_000);
  }

  @Test
  void handsOverAProfileForItsOwnTempFolderAndRemovesThat() throws IOException {
    Path kept = folder.resolve("profile");
    String temp =
        quiet()
            .setEnv("KEEP_PROFILE", kept.toString())
            .run(Command.shell("cd $TMPDIR && mkdir -p a/b && chmod 0 a && pwd -P"))
            .stdout()
            .strip();
    ProfileReader profile = new ProfileReader(Files.readString(kept));
    assertThat(profile.allowsFile("file-write-data", temp + "/x")).isTrue();
    assertThat(profile.allowsFile("file-write-data", temp + "x")).isFalse();
    assertThat(Path.of(temp)).doesNotExist();
  }

  @Test
  void killsWhatTheCommandLeavesBehind() {
    Result result =
        quiet().run(Command.shell("env -i /bin/sleep 60 & echo $!; echo $(" + DAEMON + ")"));
    assertThat(result.stdout().lines()).hasSize(2).noneMatch(StandInLaunchTest::runs);
  }

  @Test
  void aDaemonThatHidesLivesOnButDoesNotHoldTheResult() {
    String hide =
        "$|=1; pipe R,W; if (fork) { close W; <R>; exit } setsid; print $$; close W; sleep 60";
    Result result = quiet().run("/usr/bin/env", "-i", Tools.PERL, "-MPOSIX", "-e", hide);
    ProcessHandle daemon = ProcessHandle.of(Long.parseLong(result.stdout())).orElseThrow();
    try {
      assertThat(runs(result.stdout())).isTrue();
    } finally {
      daemon.destroyForcibly();
    }
  }

  @Test
  void destroyRunsTheHandlerEvenFromAnInterruptedThread() throws IOException {
    try (Sandbox sandbox = quiet().build()) {
      SandboxedProcess process =
          sandbox.start(
              Command.shell(
                  "trap 'echo bye; exit 3' TERM; echo $$; while :; do sleep 60 & wait; done"));
      BufferedReader output = process.inputReader(UTF_8);
      assertThat(output.readLine()).isEqualTo(Long.toString(process.pid()));
      Thread.currentThread().interrupt();
      process.destroy();
      assertThat(Thread.interrupted()).isTrue();
      assertThat(output.readLine()).isEqualTo("bye");
      assertThat(process.result().exitCode()).isEqualTo(3);
    }
  }

  @Test
  void aTimeoutEndsTheCommandAndClosingKillsIt() {
    Result late = quiet().timeout(Duration.ofMillis(100)).run("sleep", "60");
    assertThat(late.limit()).contains(Limit.TIME);
    assertThat(late.exitCode()).isEqualTo(143);
    SandboxedProcess process;
    try (Sandbox sandbox = quiet().build()) {
      process = sandbox.start(Command.of("sleep", "60"));
    }
    assertThat(process.exitValue()).isEqualTo(137);
  }

  @Test
  void theTreeTheLogAndTheTempFolderGoWhenTheJvmIsKilled() throws Exception {
    Path pids = folder.resolve("pids");
    String script =
        "echo $$ $(" + DAEMON + ") >" + pids + ".new; mv " + pids + ".new " + pids + "; sleep 60";
    Process jvm =
        new ProcessBuilder(
                JAVA,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                StandInBackend.class.getName(),
                folder.toString(),
                script)
            .start();
    List<String> all;
    try {
      await(() -> Files.exists(pids) || !jvm.isAlive());
      all =
          Stream.concat(
                  Stream.of(Files.readString(pids).strip().split(" ")),
                  jvm.descendants().map(process -> Long.toString(process.pid())))
              .toList();
      assertThat(all.subList(0, 2)).allMatch(StandInLaunchTest::runs);
    } finally {
      jvm.destroyForcibly().waitFor();
    }
    await(() -> all.stream().noneMatch(StandInLaunchTest::runs));
  }

  @Test
  void runsOnATerminalThatCanBeResized() throws IOException {
    try (Sandbox sandbox = quiet().build()) {
      SandboxedProcess process =
          sandbox.start(
              Command.shell(
                      "stty -echo; stty size; read word </dev/tty;"
                          + " until [ \"$(stty size)\" != '24 80' ]; do :; done; stty size; echo $word >&2")
                  .terminal(80, 24));
      BufferedReader screen = process.inputReader(UTF_8);
      assertThat(screen.readLine()).isEqualTo("24 80");
      process.resizeTerminal(100, 30);
      process.getOutputStream().write("typed\n".getBytes(UTF_8));
      process.getOutputStream().flush();
      assertThat(screen.lines()).containsExactly("30 100", "typed");
      assertThat(process.result().exitCode()).isZero();
    }
  }

  @Test
  void limitsTheSizeOfFiles() {
    Result result = quiet().limitFileSize(4096).run(Command.shell("head -c 9000 /dev/zero >big"));
    assertThat(result.limit()).contains(Limit.FILE_SIZE);
    assertThat(folder.resolve("big")).hasSize(4096);
  }

  @Test
  void reportsItsOwnDenialsUpToTheLastAndNoOtherCommands() {
    String log =
        "printf '{\"processID\":0,\"eventMessage\":\"%sSandbox: sh(7) deny(1) %s\\\\nfence:%s\"}\\n'";
    Result result =
        reporting()
            .run(
                Command.shell(
                    log
                        + " '' 'file-write-create /other.test' 0000000000"
                        + " '' 'mach-lookup com.apple.diagnosticd' $FENCE_TREE"
                        + " '' 'file-write-create /own.test' $FENCE_TREE"
                        + " '2 duplicate reports for ' 'file-write-create /own.test' $FENCE_TREE"
                        + " >>system.log"));
    assertThat(result.violations())
        .filteredOn(violation -> !violation.harmless())
        .extracting(Violation::target, Violation::count, Violation::rule)
        .containsExactly(tuple("/own.test", 3L, "default (no write grant)"));
  }

  @Test
  void aJvmFindsItsTempFolderAndTheProxyAndKeepsItsOptions() throws IOException {
    HttpServer mock = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    mock.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    mock.start();
    try {
      String classPath = System.getProperty("java.class.path");
      Result result =
          reporting()
              .mapHost("api.test", mock.getAddress())
              // With a hosts file, the JVM asks no DNS server.
              .setEnv("JAVA_TOOL_OPTIONS", "-Dmine=kept -Djdk.net.hosts.file=/dev/null")
              .run(
                  JAVA, "-XX:TieredStopAtLevel=1", "-cp", classPath, ProxiedClient.class.getName());
      assertThat(result.stdout().lines()).containsExactly("kept", "true", "204", "403", "true");
      assertThat(result.violations())
          .extracting(Violation::target)
          .containsExactly("other.test:80");
    } finally {
      mock.stop(0);
    }
  }

  @Test
  void sshIsPointedAtTheProxyHoweverItIsStarted() throws IOException {
    Path ssh = Files.createDirectory(folder.resolve("it's")).resolve("ssh");
    Files.writeString(ssh, "#!/bin/sh\necho \"$@\" \"$ALL_PROXY\"\n");
    Files.setPosixFilePermissions(ssh, PosixFilePermissions.fromString("rwx------"));
    try (Sandbox sandbox =
        quiet()
            .allowDomain("git.test")
            .setEnv("PATH", ssh.getParent() + ":/usr/bin:/bin")
            .build()) {
      assertThat(List.of(Command.of("ssh", "git.test"), Command.shell("ssh git.test")))
          .allSatisfy(
              command ->
                  assertThat(sandbox.run(command).stdout())
                      .matches(
                          "-o ProxyCommand=/usr/bin/nc -X 5 -x (\\S+) %h %p git.test socks5h://\\1\n"));
    }
  }

  @Test
  void forwardsAnExposedPortAndRefusesOneThatIsTaken() throws Exception {
    int port;
    try (ServerSocket taken = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      port = taken.getLocalPort();
      assertThatThrownBy(() -> quiet().exposePort(port).run("true"))
          .hasMessageContaining("Port " + port);
    }
    String echo =
        "<STDIN>; $s = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1:"
            + port
            + "'); $c = $s->accept; print $c uc <$c>; close $c; <STDIN>";
    try (Sandbox sandbox = quiet().exposeOnFreePort(port).build()) {
      SandboxedProcess server = sandbox.start(Command.of(Tools.PERL, "-MIO::Socket", "-e", echo));
      assertThat(server.awaitPort(port, Duration.ZERO)).isFalse();
      server.getOutputStream().write('\n');
      server.getOutputStream().flush();
      assertThat(server.awaitPort(port, Duration.ofMinutes(1))).isTrue();
      InetSocketAddress address = server.hostAddress(port);
      try (Socket client = new Socket(address.getAddress(), address.getPort())) {
        client.getOutputStream().write("ping".getBytes(UTF_8));
        client.shutdownOutput();
        assertThat(client.getInputStream().readAllBytes()).asString(UTF_8).isEqualTo("PING");
      }
    }
  }

  @Test
  void theTrialFindsOutThatTheStandInConfinesNothing() {
    assertThat(trials.launchProblem().orElseThrow()).contains("let a forbidden write pass");
  }

  @Test
  void aRefusedProfileOrAMissingHelperIsAnErrorAndRunsNothing() throws IOException {
    assertThatThrownBy(() -> quiet().denyRead("profile-that-does-not-compile").run("touch", "ran"))
        .hasMessageContaining("exceeds maximum");
    Files.delete(folder.resolve("sandbox-exec"));
    assertThatThrownBy(() -> quiet().run("touch", "ran")).hasMessageContaining("No such file");
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void aStandardAccountGetsTheProxysReportsAndIsToldSo() throws IOException {
    Files.createFile(folder.resolve("not-an-admin"));
    try (Sandbox sandbox = reporting().build()) {
      assertThat(sandbox.enforcement().detail(Protection.VIOLATION_REPORTS))
          .contains("the proxy only", "Must be admin");
      assertThat(sandbox.run(Command.shell("curl -s http://other.test/")).violations())
          .extracting(Violation::target)
          .containsExactly("other.test:80");
    }
  }

  @Test
  void saysWhatItCannotHold() {
    try (Sandbox sandbox = reporting().build()) {
      assertThat(sandbox.enforcement().level(Protection.COMMANDS))
          .isEqualTo(Enforcement.Level.BEFORE_LAUNCH);
    }
  }

  @Test
  void explainsOnAnySystem() {
    String text =
        Sandbox.builder()
            .backend("seatbelt")
            .allowWrite("/a.test")
            .setEnv("DYLD_PRINT_LIBRARIES", "1")
            .explain(Command.of("/bin/echo", "line\n(allow default)"));
    assertThat(text).contains("/usr/bin/env DYLD_PRINT_LIBRARIES=1 /bin/echo");
    ProfileReader profile = new ProfileReader(text);
    assertThat(profile.allowsFile("file-write-data", "/a.test/x")).isTrue();
    assertThat(profile.allowsFile("file-write-data", "/b.test/x")).isFalse();
  }

  @Test
  void sessionKeepsJobsAndTempFilesUntilItIsClosed() throws Exception {
    String job;
    try (Sandbox sandbox = quiet().build();
        Session session = sandbox.openSession()) {
      Result first =
          session.run(
              Command.shell("sleep 60 & echo $! > $TMPDIR/job; head -c 200000 /dev/zero; exit 3"));
      job = session.run(Command.shell("cat $TMPDIR/job")).stdout();
      Result late = session.run(Command.shell("sleep 60").timeout(Duration.ofMillis(50)));

      assertThat(first.exitCode()).isEqualTo(3);
      assertThat(first.stdoutBytes()).hasSize(200_000);
      assertThat(late.timedOut()).isTrue();
      assertThat(runs(job)).isTrue();
      assertThatThrownBy(() -> session.commandLine(List.of("true")))
          .hasMessageContaining("Session.start");
    }
    assertThat(runs(job)).isFalse();
  }

  @Test
  void destroyEndsTheJobsOfASessionsCommand() throws Exception {
    try (Sandbox sandbox = quiet().build();
        Session session = sandbox.openSession()) {
      SandboxedProcess process = session.start(Command.shell("sleep 60 & echo $!"));
      String job = process.result().stdout();
      assertThat(runs(job)).isTrue();

      process.destroy();

      await(() -> !runs(job));
    }
  }

  @Test
  void askedCommandInAScriptIsAskedAboutBeforeLaunch() {
    Sandbox.Builder builder = quiet().askCommand("uname");
    Command script = Command.shell("echo ran; uname");

    Result yes =
        builder
            .onAskedCommand(argv -> CompletableFuture.completedFuture(argv.equals(script.argv())))
            .run(script);
    Result no =
        builder.onAskedCommand(argv -> CompletableFuture.completedFuture(false)).run(script);

    assertThat(yes.stdout()).startsWith("ran");
    assertThat(no.exitCode()).isEqualTo(126);
  }
}
