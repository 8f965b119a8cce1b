package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The {@code fence} command as someone at a terminal uses it. */
@EnabledOnOs(OS.LINUX)
final class TmuxTest extends Conformance {
  private static final String FULL_SCREEN =
      """
      import curses
      def main(screen):
          while True:
              screen.addstr(0, 0, 'size %d by %d ' % screen.getmaxyx())
              screen.getch()
      curses.wrapper(main)
      """;

  private String tmux(String... arguments) throws Exception {
    List<String> argv =
        new ArrayList<>(
            List.of("env", "SHELL=/bin/sh", "tmux", "-f", "/dev/null", "-S", outside + "/tmux"));
    argv.addAll(List.of(arguments));
    return TestHost.run(argv.toArray(String[]::new));
  }

  @BeforeEach
  void openTerminal() throws Exception {
    List<String> java = TestHost.jvm(TmuxTest.class).command();
    String options = String.join(" ", java.subList(0, java.indexOf("-cp")));
    script(
        work.resolve("fence"),
        "exec " + options + " -jar " + TestHost.staged("fence.jar") + " \"$@\"");
    tmux(
        "new-session",
        "-d",
        "-x",
        "100",
        "-y",
        "50",
        "-c",
        work.toString(),
        "env PS1=outer: bash --norc");
    closeLater(() -> tmux("kill-server"));
    shows("outer:");
  }

  private void enter(String line) throws Exception {
    tmux("send-keys", line, "Enter");
  }

  private void shows(String pattern) throws Exception {
    Pattern wanted = Pattern.compile(pattern, Pattern.DOTALL);
    try {
      eventually(
          "the screen shows " + pattern, () -> wanted.matcher(tmux("capture-pane", "-p")).find());
    } catch (AssertionError e) {
      throw new AssertionError("The screen is:\n" + tmux("capture-pane", "-p"), e);
    }
  }

  @Test
  void shellHasJobControlAndFullScreenProgramsWork() throws Exception {
    String mark = Processes.newMark();
    file(work.resolve("full.py"), FULL_SCREEN);
    enter("saved=$(stty -g); ./fence -- env PS1=inner: bash --norc");
    shows("\ninner:");

    enter("sleep " + mark);
    Processes.awaitSleepers(mark, 1);
    tmux("send-keys", "C-z");
    shows("Stopped.*inner:");
    enter("kill %1; sleep 1" + mark);
    Processes.awaitSleepers("1" + mark, 1);
    tmux("send-keys", "C-c");
    Processes.awaitSleepers("1" + mark, 0);
    enter("echo status=$?");
    shows("status=130");

    enter("python3 full.py");
    shows("size 50 by 100");
    tmux("resize-window", "-x", "90", "-y", "45");
    shows("size 45 by 90");
    tmux("send-keys", "C-c");
    shows("KeyboardInterrupt.*inner:");

    enter("clear; stty raw -echo; kill -9 $$");
    // Until the screen is cleared, it still has the first outer prompt.
    shows("\\A(?!.*inner:).*outer:");
    enter("echo code=$?; test $saved = $(stty -g) && echo rest''ored");
    shows("code=137.*restored");
  }

  @Test
  void commandCannotTypeIntoTheOuterShell() throws Exception {
    file(
        work.resolve("push.py"),
        """
        import fcntl, termios
        for byte in b'touch pushed\\n': fcntl.ioctl(0, termios.TIOCSTI, bytes([byte]))
        """);

    enter("./fence -- python3 push.py");

    shows("PermissionError.*outer:");
    assertThat(work.resolve("pushed")).doesNotExist();
  }
}
