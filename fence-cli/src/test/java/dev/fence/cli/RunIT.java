package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class RunIT extends EndToEnd {
  @Test
  void streamsAndTheExitCodePassThroughUntouched() throws Exception {
    Outcome outcome = finish(inProject(command("--", "sh", "-c", "cat; echo e >&2; exit 7")), "in");
    assertThat(outcome).isEqualTo(new Outcome(7, "in", "e\n"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void argumentsArriveByteForByteInAnyLocale() throws Exception {
    write(project.resolve("file"), "expanded");
    String script =
        """
        show() { "$@" printf '<%s>' "$(printf '\\303\\251\\377')" '' 'a b!' @file '${user.home}' \
          '"q"' -- -m 'x
        y' | od -An -tx1; }
        want=$(show env)
        [ "$(show "$@" -m)" = "$want" ] && [ "$(show env LC_ALL=C.UTF-8 "$@" --)" = "$want" ]
        """;
    shell(script).exits(0);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void foldersAndFilesMayHaveAnyName() throws Exception {
    String script =
        """
        e=$(printf '\\303\\251') && mkdir -p "$e/[$e]" && cd "$e" && echo {} > "$e.json" &&
        "$@" -s "$e.json" --allow-write "[$e]" --report "$e.out" touch "[$e]/$e" &&
        test -f "[$e]/$e" && test -s "$e.out"
        """;
    shell(script).exits(0);
  }

  @Test
  void eachWayOfEndingHasItsExitCode() throws Exception {
    assertThat(fence("--timeout", "200ms", "sleep", "100").exits(124).err()).contains("time limit");
    assertThat(fence("--deny-command", "git push", "-c", "echo a; git push").exits(126))
        .satisfies(refused -> assertThat(refused.out()).isEmpty())
        .satisfies(refused -> assertThat(refused.err()).containsOnlyOnce("denyCommand(git push)"));
    assertThat(fence("--", "no-such-program").exits(127).err()).contains("no-such-program");
    fence("-c", "kill -9 $$").exits(137);
  }

  @Test
  void badInputIsNamedAndNothingRuns() throws Exception {
    String[][] cases = {
      {"--alow-write", "x"},
      {"-s", "missing.json"},
      {"-p", "70000"},
      {"--memory", "lots"},
      {"--waive", "everything"},
      {"--report", "no/folder"}
    };
    for (String[] bad : cases) {
      Outcome outcome = fence(bad[0], bad[1], "echo", "ran").exits(125);
      assertThat(outcome.out()).isEmpty();
      assertThat(outcome.err()).containsAnyOf(bad).doesNotContain("\tat ");
    }
  }

  @Test
  void fileFlagsGrantAndHide() throws Exception {
    write(project.resolve("secret"), "hidden");
    String script = "cat secret; echo x > new";
    assertThat(fence("-c", script).out()).isEqualTo("hidden");
    assertThat(project.resolve("new")).doesNotExist();
    Outcome granted = fence("--allow-write", ".", "--deny-read", "secret", "-c", script).exits(0);
    assertThat(granted.out()).isEmpty();
    assertThat(project.resolve("new")).hasContent("x");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theMonitorPrintsWhileTheCommandRunsAndEscapesTheTarget() throws Exception {
    Process process =
        start(inProject(command("-m", "-c", "touch \"$(printf 'a\\033b')\" 2>&-; read x")));
    assertThat(process.errorReader(UTF_8).readLine())
        .contains(project + "/a\\x1bb", "--allow-write .");
    assertThat(process.isAlive()).isTrue();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theLogAndTheReportCannotBeForged() throws Exception {
    String script = "exec 2>&-; rm log report; echo forged >> log; echo forged >> report; exit 3";
    write(project.resolve("report"), "stale".repeat(2000));
    Outcome outcome =
        fence("--allow-write", ".", "--log-file", "log", "--report", "report", "-c", script);
    assertThat(outcome).isEqualTo(new Outcome(3, "", ""));
    assertThat(project.resolve("log")).content().contains("/report").doesNotContain("forged");
    assertThat(project.resolve("report"))
        .content()
        .startsWith("{")
        .contains("\"formatVersion\": 1", "\"exitCode\": 3", project + "/log")
        .doesNotContain("stale");
  }

  @Test
  void signalsReachTheCommandsHandlers() throws Exception {
    String script =
        "trap 'echo usr1' USR1; trap 'echo term; exit 9' TERM; echo up; while :; do sleep .05; done";
    Process process = start(inProject(command("-c", script)));
    BufferedReader out = process.inputReader(UTF_8);
    assertThat(out.readLine()).isEqualTo("up");
    shell("kill -USR1 " + process.pid()).exits(0);
    assertThat(out.readLine()).isEqualTo("usr1");
    shell("kill -TERM " + process.pid()).exits(0);
    assertThat(out.readLine()).isEqualTo("term");
    assertThat(process.waitFor()).isEqualTo(9);
  }

  @Test
  void anExposedPortLeadsToTheCommandAndABusyOneIsAnError() throws Exception {
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    String port;
    try (ServerSocket busy = new ServerSocket(0, 1, loopback)) {
      port = Integer.toString(busy.getLocalPort());
      assertThat(fence("-p", port, "true").exits(125).err()).contains(port);
    }
    Path server =
        write(
            project.resolve("server.py"),
            """
            import socket, sys
            listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
            print("up", flush=True)
            listener.accept()[0].sendall(b"inside")
            """);
    Process process =
        start(inProject(command("-p", "127.0.0.1:" + port, "python3", "" + server, port)));
    assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("up");
    try (Socket client = new Socket(loopback, Integer.parseInt(port))) {
      assertThat(client.getInputStream().readNBytes(6)).asString(UTF_8).isEqualTo("inside");
    }
  }

  @Test
  void explainRunsNothingAndDoctorListsTheProtections() throws Exception {
    assertThat(fence("--allow-write", ".", "explain", "--", "touch", "made").exits(0).out())
        .contains(project.toString());
    assertThat(Files.exists(project.resolve("made"))).isFalse();
    assertThat(fence("doctor").exits(0).out())
        .contains("backend: ", "FILE_WRITES", "MEMORY_LIMIT", "Commands run under");
  }
}
