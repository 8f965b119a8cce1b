package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Questions at the terminal, and the file of events. */
@EnabledOnOs(OS.LINUX)
final class AskIT extends EndToEnd {
  /** Plays the user: types each reply once its cue has appeared, and prints the whole screen. */
  private static final String USER =
      """
      import fcntl, os, pty, struct, sys, termios
      steps = [step.split('=>') for step in sys.argv[1].split('|')]
      pid, screen = pty.fork()
      if pid == 0: os.execv(sys.argv[2], sys.argv[2:])
      fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack('4H', 24, 80, 0, 0))
      seen, at = b'', 0
      while True:
          try: seen += os.read(screen, 4096)
          except OSError: break
          if steps and steps[0][0].encode() in seen[at:]:
              at = len(seen)
              os.write(screen, steps.pop(0)[1].encode() + b'\\r')
      sys.stdout.buffer.write(seen)
      sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
      """;

  private Outcome atTerminal(String steps, String... args) throws Exception {
    List<String> argv = new ArrayList<>(List.of("python3", "-ISc", USER, steps));
    argv.addAll(command(args));
    return finish(inProject(argv), "");
  }

  @Test
  void onceAlwaysAndNoDecideCommandsAndHosts() throws Exception {
    String script =
        "for n in a a a a b; do uname -$n > /dev/null 2>&1; printf \"$? \" >> log; done;"
            + " curl -sf http://site.test/ || printf shut >> log";

    Outcome outcome =
        atTerminal(
            "uname -a?=>o|uname -a?=>|uname -a?=>a|uname -b?=>n|site.test:80?=>n",
            "--ask",
            "--ask-command",
            "uname",
            "--allow-write",
            ".",
            "-c",
            script);

    outcome.exits(0);
    assertThat(project.resolve("log")).hasContent("0 126 0 0 126 shut");
    assertThat(outcome.out().split("\\[o]nce", -1)).hasSize(6);
  }

  @Test
  void fullScreenProgramIsRedrawnAndGetsNoneOfTheAnswer() throws Exception {
    String program =
        """
        import os, signal, subprocess, tty
        tty.setraw(0)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
        os.write(1, b'\\033[?1049hdrawn')
        os.read(0, 1)
        subprocess.run(['uname'], stdout=subprocess.DEVNULL, check=True)
        signal.sigwait([signal.SIGWINCH])
        os.write(1, b'again')
        os.write(1, b'key ' + os.read(0, 1) + b'\\033[?1049l')
        """;

    Outcome outcome =
        atTerminal(
            "drawn=>|[N]o=>o|again=>k",
            "--ask",
            "--ask-command",
            "uname",
            "python3",
            "-ISc",
            program);

    assertThat(outcome.exits(0).out())
        .containsSubsequence("drawn", "\0337", "run uname?", "\0338", "again", "key k");
  }

  @Test
  void withoutATerminalAnImportedAskRuleDenies() throws Exception {
    write(project.resolve("claude.json"), "{\"permissions\": {\"ask\": [\"Bash(uname:*)\"]}}");
    fence("import", "--claude", "-f", "claude.json", "-o", "fence.json").exits(0);

    Outcome outcome = shell("setsid -w \"$@\" --ask uname").exits(126);

    assertThat(outcome.err()).contains("--ask needs a terminal", "askCommand(uname)");
  }

  @Test
  void eventsAreWrittenAsJsonLinesThatTheCommandCannotForge() throws Exception {
    fence(
            "--events",
            "events.jsonl",
            "--allow-write",
            ".",
            "-c",
            "touch made; echo forged >> events.jsonl")
        .exits(2);

    assertThat(Files.readAllLines(project.resolve("events.jsonl")))
        .allMatch(line -> line.startsWith("{\"formatVersion\":1,") && line.endsWith("}"))
        .map(line -> line.split("\"", -1)[5])
        .containsSubsequence("started", "exec", "file_changed", "violation", "ended");
  }
}
