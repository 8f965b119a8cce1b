package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a command starts with, and how its end is told. */
final class LaunchTest extends Conformance {
  @Test
  void argumentsArriveByteForByte() {
    String[] words = {
      "!",
      "a b",
      "'\"",
      "two\nlines",
      "",
      "é中😀",
      "$HOME `id`",
      "\\",
      "*",
      "--",
      "-c",
      "x".repeat(100_000)
    };

    Result result = sandbox().run(sh("printf '%s\\0' \"$@\"", (Object[]) words));

    assertThat(result.stdout()).isEqualTo(String.join("\0", words) + "\0");
  }

  @Test
  void exitCodesAreTheCommandsOwn() {
    Sandbox sandbox = closeLater(sandbox().build());
    for (int code : new int[] {0, 1, 42, 124, 125, 126, 127, 137, 255}) {
      Result result = sandbox.run(sh("exit " + code));

      assertThat(result.exitCode()).isEqualTo(code);
      assertThat(result.limit()).isEmpty();
      assertThat(result.stderr()).isEmpty();
    }
  }

  @Test
  void deathBySignalIs128PlusItsNumber() {
    assertThat(sandbox().run(sh("kill -TERM $$")).exitCode()).isEqualTo(143);
    assertThat(sandbox().run(sh("kill -KILL $$")).exitCode()).isEqualTo(137);
  }

  @Test
  void runsInTheDirectoryGivenWhichGrantsNothing() {
    Sandbox sandbox = closeLater(sandbox().allowWrite(".").build());

    Result result = sandbox.run(sh("pwd -P; touch here").directory(outside));

    assertThat(fails(result).stdout().strip()).isEqualTo(outside.toString());
    assertThat(outside).isEmptyDirectory();
    succeeds(sandbox.run(sh("touch ../work/here").directory(outside)));
  }

  @Test
  void findsProgramsRelativeToTheDirectoryAndOnTheCommandsPath() throws IOException {
    script(work.resolve("bin/tool"), "echo found");

    assertThat(succeeds(sandbox().run("bin/tool"))).isEqualTo("found");
    Command onPath = Command.of("tool").environment("PATH", work.resolve("bin").toString());
    assertThat(succeeds(sandbox().run(onPath))).isEqualTo("found");
  }

  @Test
  void whatCannotStartIsAnErrorThatNamesIt() throws IOException {
    file(work.resolve("plain"), "");
    Path orphan = script(work.resolve("orphan"), "");
    file(orphan, "#!/no/such/interpreter\n");

    refuses(
        Command.of("no-such-program"),
        SandboxException.Reason.PROGRAM_NOT_FOUND,
        "no-such-program");
    refuses(Command.of("npm install"), SandboxException.Reason.PROGRAM_NOT_FOUND, "Command.shell");
    refuses(Command.of("./plain"), SandboxException.Reason.PROGRAM_NOT_EXECUTABLE, "plain");
    refuses(
        Command.of("true").directory(Path.of("gone")),
        SandboxException.Reason.INVALID_INPUT,
        "gone");
    if (TestHost.isLinux()) {
      assertThatThrownBy(() -> sandbox().run("./orphan"))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("orphan");
    }
  }

  private void refuses(Command command, SandboxException.Reason reason, String named) {
    assertThatThrownBy(() -> sandbox().run(command))
        .isInstanceOfSatisfying(
            SandboxException.class, e -> assertThat(e.reason()).isEqualTo(reason))
        .hasMessageContaining(named);
  }

  @Test
  void hiddenProgramIsRefusedWith126() throws IOException {
    Path tool = script(outside.resolve("tool"), "echo ran");

    Result result = sandbox().denyRead(outside).run(tool.toString());

    assertThat(result.exitCode()).isEqualTo(126);
    reported(result, Violation.Kind.READ, tool);
    assertThat(succeeds(sandbox().denyRead(outside).allowExecute(tool).run(tool.toString())))
        .isEqualTo("ran");
  }

  @Test
  void inheritsOnlyTheStandardStreams() throws IOException {
    closeLater(Files.newInputStream(file(outside.resolve("open-in-the-host"), "")));

    Acts.of(IntStream.range(3, 200).mapToObj(fd -> "os.fstat(" + fd + ")").toList())
        .refusedIn(sandbox());
  }

  @Test
  void startsWithNoSignalBlockedAndBrokenPipesFatal() {
    String blocked = "import signal; print(len(signal.pthread_sigmask(signal.SIG_BLOCK, [])))";

    assertThat(succeeds(sandbox().run(python(blocked)))).isEqualTo("0");
    assertThat(sandbox().run(sh("yes | head -n 1")).stderr()).isEmpty();
  }

  @Test
  void keepsTheCallersUser() throws Exception {
    assertThat(succeeds(sandbox().run(sh("id -u; id -g"))))
        .isEqualTo(TestHost.shell(work, "id -u; id -g"));
  }

  @Test
  void resultTellsTimeAndMemoryOfTheWholeTree() {
    String busy = "import time\nb = b'x' * (48 << 20)\nwhile time.process_time() < 0.15: pass";

    Result result = sandbox().run(sh("python3 -ISc \"$1\"; true", busy));

    assertThat(result.wallTime()).isGreaterThan(Duration.ofMillis(100));
    if (TestHost.isLinux()) {
      assertThat(result.cpuTime())
          .isBetween(Duration.ofMillis(100), result.wallTime().multipliedBy(2));
      assertThat(result.peakMemory()).isBetween(48L << 20, 480L << 20);
    }
  }

  @Test
  void concurrentCommandsKeepTheirOwnOutputAndViolations() throws Exception {
    Sandbox sandbox = closeLater(writable().build());
    ExecutorService threads = Executors.newFixedThreadPool(8);
    closeLater(threads::shutdownNow);
    List<Callable<Result>> runs = new ArrayList<>();
    for (int i = 0; i < 24; i++) {
      Command command = sh("echo $1 > $1; cat $1; echo > ../outside/$1", i);
      runs.add(() -> sandbox.run(command));
    }

    List<Future<Result>> results = threads.invokeAll(runs);

    for (int i = 0; i < results.size(); i++) {
      Result result = results.get(i).get();
      assertThat(result.stdout()).isEqualTo(i + "\n");
      assertThat(serious(result)).extracting(Violation::target).containsExactly(outside + "/" + i);
    }
  }

  @Test
  void aHugePathIsRefusedWhereverItIsGiven() {
    Path huge = Path.of("a/".repeat(1 << 19));
    Sandbox sandbox = closeLater(sandbox().build());

    assertThatThrownBy(() -> sandbox.checkRead(huge)).hasMessageContaining("at most");
    assertThatThrownBy(() -> sandbox.run(Command.of("true").directory(huge)))
        .hasMessageContaining("at most");
    assertThatThrownBy(
            () -> sandbox.start(new ProcessBuilder("true").redirectOutput(huge.toFile())))
        .isInstanceOf(SandboxException.class);
  }
}
