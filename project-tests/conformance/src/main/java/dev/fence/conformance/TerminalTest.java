package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A pseudo-terminal that the application holds. */
@EnabledOnOs(OS.LINUX)
final class TerminalTest extends Conformance {
  @Test
  void commandSeesATerminalOfTheSizeAskedFor() {
    Command probe =
        sh("test -t 0 && test -t 1 && stty size > /dev/tty && echo error > /dev/stderr");

    Result result = sandbox().run(probe.terminal(100, 30));

    assertThat(succeeds(result)).isEqualTo("30 100\r\nerror");
    assertThat(result.violations()).isEmpty();
    fails(sandbox().run(probe));
  }

  @Test
  void applicationTypesResizesAndInterrupts() throws Exception {
    String program =
        """
        import os, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH, signal.SIGINT])
        print('hello', input('name? '))
        signal.sigwait([signal.SIGWINCH])
        print(*os.get_terminal_size())
        os._exit(signal.sigwait([signal.SIGINT]))
        """;
    SandboxedProcess process = start(sandbox(), python(program).terminal(80, 24));

    Processes.readUntil(process, "name? ");
    Processes.type(process, "you\r");
    Processes.readUntil(process, "hello you\r\n");
    process.resizeTerminal(120, 40);
    assertThat(Processes.readLine(process)).isEqualTo("120 40");
    Processes.type(process, "\u0003");

    assertThat(process.waitFor()).isEqualTo(2);
  }

  @Test
  void lastOutputIsNotLost() {
    assertThat(succeeds(sandbox().run(Command.of("seq", "20000").terminal(80, 24))))
        .hasLineCount(20000);
  }

  @Test
  void inputCannotBePushedIntoTheTerminal() {
    // The kernel ignores the upper half of a request, and a careless filter does not.
    Acts push =
        Acts.of(
                "fcntl.ioctl(0, termios.TIOCSTI, b'x')",
                "checked(libc.ioctl(0, ctypes.c_ulong(termios.TIOCSTI | 1 << 32), b'x'))")
            .after("import termios");

    Result result = sandbox().run(push.command().terminal(80, 24));

    assertThat(push.outcomes(result).values()).containsOnly("EPERM");
    assertThat(result.violations()).extracting(Violation::kind).containsOnly(Violation.Kind.CALL);
  }
}
