package dev.fence.testkit;

import static dev.fence.testkit.ResultAssert.assertThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Limit;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The extension, and the assertions on what its sandbox runs. */
class FenceExtensionTest {
  @TempDir Path workspace;

  @RegisterExtension
  final FenceExtension fence =
      FenceExtension.with(
          rules ->
              rules
                  .workingDirectory(workspace)
                  .allowWrite(workspace)
                  .denyWrite("locked")
                  .denyRead("secret")
                  .reportReads()
                  .denyCommand("touch forbidden"));

  @Test
  void changesAreAssertedByPath(@TempDir Path journals) {
    Sandbox.Builder tracking =
        Sandbox.builder()
            .workingDirectory(workspace)
            .allowWrite(workspace)
            .trackChanges()
            .journalFolder(journals);
    Result result = tracking.run(Command.shell("mkdir -p out/a; touch out/a/b top"));

    assertThat(result)
        .hasChanged("out")
        .hasChanged(workspace.resolve("top"))
        .hasChangedOnly("out/a/b", "top")
        .hasChangedOnly(workspace);
    assertThat(tracking.run("true")).hasNoChanges();
    assertThatThrownBy(() -> assertThat(result).hasChanged("to"))
        .isInstanceOf(AssertionError.class);
    assertThatThrownBy(() -> assertThat(result).hasChangedOnly("out"))
        .hasMessageContaining("created top");
    assertThatThrownBy(() -> assertThat(result).hasNoChanges())
        .hasMessageContaining("created out/");
  }

  @ExtendWith(FenceExtension.class)
  static class Leaky {
    static final List<Process> LEFT = new ArrayList<>();
    static Sandbox ofClass;
    final Sandbox ofConstructor;

    Leaky(Sandbox sandbox) {
      ofConstructor = sandbox;
    }

    @BeforeAll
    static void start(Sandbox sandbox) {
      ofClass = sandbox;
    }

    @BeforeEach
    void earlierCommandsAreGone() {
      assertThat(LEFT).noneMatch(Process::isAlive);
    }

    @RepeatedTest(2)
    void leavesACommand(Sandbox sandbox) {
      assertThat(sandbox).isSameAs(ofConstructor).isNotSameAs(ofClass);
      LEFT.add(sandbox.start(Command.of("sleep", "600")));
    }
  }

  @Test
  void eachTestHasItsOwnSandboxWhichIsClosedAfterIt() {
    assertThat(Launched.run(Leaky.class).failures()).isEmpty();

    assertThat(Leaky.LEFT).hasSize(2).noneMatch(Process::isAlive);
    assertThatThrownBy(() -> Leaky.ofClass.run("true")).hasMessageContaining("closed");
  }

  @Test
  void assertionsOnACleanRun(Sandbox sandbox) {
    Result result = sandbox.run(Command.shell("touch made; echo 100%s; echo warned >&2"));

    assertThat(result)
        .succeeded()
        .hasNoViolations()
        .hasStdoutContaining("100%s")
        .hasStderrContaining("warned");
    assertThat(workspace.resolve("made")).exists();
    assertThatThrownBy(() -> assertThat(result).hasExitCode(3))
        .hasMessageContainingAll("exit code 3", "exit code 0", "100%s", "warned");
    rejects(result, ResultAssert::failed);
    rejects(result, it -> it.hasStdoutContaining("warned"));
    rejects(result, it -> it.wasEndedBy(Limit.TIME));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "macOS does not see the arguments of each exec")
  void assertionsOnFilesAndCommands(Sandbox sandbox) throws IOException {
    Files.writeString(workspace.resolve("secret"), "x");
    Path link = Files.createSymbolicLink(workspace.resolve("link"), workspace);

    Result result =
        sandbox.run(Command.of("sh").stdin("touch locked; cat secret; touch forbidden x"));

    assertThat(result)
        .failed()
        .wasDeniedWrite(link.resolve("locked"))
        .wasDeniedWrite(workspace)
        .wasDeniedRead(workspace.resolve("secret"))
        .wasDeniedCommand("touch forbidden");
    assertThatThrownBy(() -> assertThat(result).hasNoViolations()).hasMessageContaining("locked");
    rejects(result, it -> it.wasDeniedWrite(workspace.resolve("lock")));
    rejects(result, it -> it.wasDeniedRead(workspace.resolve("locked")));
    rejects(result, it -> it.wasDeniedCommand("touch forbid"));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "macOS logs no host of a direct attempt")
  void assertionsOnTheNetworkAndLimits(Sandbox sandbox) throws IOException {
    try (ServerSocket decoy = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      int port = decoy.getLocalPort();
      String script = "curl -m 60 --noproxy '*' tracker.example shop.test:81 127.0.0.1:" + port;

      Result result =
          Sandbox.builder()
              .mapHost("shop.test:80", new InetSocketAddress(decoy.getInetAddress(), port))
              .run(Command.shell(script));

      assertThat(result)
          .wasDeniedHost("Tracker.example")
          .wasDeniedHost("shop.test")
          .wasDeniedHost("shop.test", 81)
          .wasDeniedLocalPort(port);
      rejects(result, it -> it.wasDeniedHost("shop.test", 8));
      rejects(result, it -> it.wasDeniedHost("racker.example"));
      rejects(result, it -> it.wasDeniedLocalPort(port / 10));
    }
    assertThat(sandbox.run(Command.of("sleep", "600").timeout(Duration.ofMillis(50))))
        .wasEndedBy(Limit.TIME);
  }

  private static void rejects(Result result, Consumer<ResultAssert> assertion) {
    assertThatThrownBy(() -> assertion.accept(assertThat(result)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("standard error");
  }
}
