package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a shell hands to any command, it can hand to {@code fence}. */
@EnabledOnOs(OS.LINUX)
final class CallerIT extends EndToEnd {
  /** Drives an interactive bash in a terminal. Its arguments are the command line of fence. */
  private static final String AT_A_SHELL =
      """
      import os, pty, shlex, signal, sys
      pid, terminal = pty.fork()
      if pid == 0:
        os.execvpe('bash', ['bash', '--norc', '-i'], dict(os.environ, PS1='ready> ', TERM='dumb'))
      signal.alarm(120)
      def answer(keys, expected):
        os.write(terminal, keys.encode())
        seen = b''
        while expected.encode() not in seen:
          seen += os.read(terminal, 1)
          sys.stderr.buffer.write(seen[-1:]); sys.stderr.flush()
      fence = shlex.join(sys.argv[1:])
      answer('', 'ready> ')
      """;

  private Outcome withFence(List<String> start, String... flags) throws Exception {
    List<String> argv = new ArrayList<>(start);
    argv.addAll(command(flags));
    return finish(inProject(argv), "");
  }

  @Test
  void pipesArePassedOnAndOtherDescriptorsOnlyIfAsked() throws Exception {
    write(project.resolve("file"), "kept\n");
    String script =
        """
        "$@" --keep-fd 5 -c 'cat <&5; cat <&3; ! cat <&6' 3< <(echo three) 5<file 6<file
        "$@" -- cat <(echo x)
        "$@" --keep-fd 4 -c 'echo more >/dev/fd/4' 4>out; cat out
        ! "$@" --keep-fd 4 -c 'echo changed >/dev/fd/4' 4<file
        """;

    Outcome outcome = withFence(List.of("bash", "-ec", script, "bash")).exits(0);

    assertThat(outcome.out()).isEqualTo("kept\nthree\nx\nmore\n");
    assertThat(project.resolve("file")).hasContent("kept");
  }

  /** Each job waits for the other, so both end only if the inner make gets a second slot. */
  @Test
  void makeSharesItsJobSlots() throws Exception {
    write(project.resolve("Makefile"), "all:\n\t+$(FENCE) --allow-write . -- make -f inner\n");
    write(project.resolve("inner"), "all: a b\na:\n\techo met >pipe\nb:\n\tcat pipe\n");

    Outcome outcome = shell("mkfifo pipe && make -s -j2 \"FENCE=$* --timeout 1m\"").exits(0);

    assertThat(outcome.out()).isEqualTo("met\n");
  }

  @Test
  void aDescriptorThatIsClosedOrAFolderIsRefused() throws Exception {
    assertThat(fence("--keep-fd", "3", "true").exits(125).err()).contains("not open");
    assertThat(shell("\"$@\" --keep-fd 3 true 3<.").exits(125).err()).contains("folder");
  }

  @Test
  void theLimitOnOpenFilesIsTheCallers() throws Exception {
    assertThat(shell("ulimit -Sn 300; \"$@\" -c 'ulimit -Sn; ulimit -Sn 400'; exit").exits(0).out())
        .isEqualTo("300\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--allow-pty", "--backend=landlock --timeout=1h"})
  void ctrlZSuspendsTheJobAndFgResumesIt(String flags) throws Exception {
    write(
        project.resolve("full-screen.py"),
        """
        import os, signal, tty
        print('lines', flush=True)
        input()
        tty.setraw(0)
        for stop in signal.SIGSTOP, signal.SIGTSTP:
          print('screen', flush=True)
          os.read(0, 1)
          os.kill(0, stop)
        print('got', os.read(0, 1), flush=True)
        os._exit(7)
        """);
    String session =
        """
        answer(fence + ' python3 full-screen.py\\n', 'lines')
        answer('\\x1a', 'Stopped')
        answer('bg\\n', '&')
        answer('echo $((6 * 7))\\n', '42')
        for keys in 'fg\\n\\n', 'fg\\n':
          answer(keys, 'screen\\n')
          answer('\\x1a', 'Stopped')
        answer('fg\\n', 'screen.py')
        answer('q', "got b'q'")
        answer('', 'ready> ')
        answer('echo code $?\\n', 'code 7')
        """;

    withFence(List.of("python3", "-c", AT_A_SHELL + session), flags.split(" ")).exits(0);
  }
}
