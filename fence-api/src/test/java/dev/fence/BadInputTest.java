package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A malformed value is refused at once, by name, before any backend is looked for. */
class BadInputTest {
  private static Arguments bad(String named, Consumer<Sandbox.Builder> call) {
    return arguments(named, call);
  }

  static Stream<Arguments> calls() {
    return Stream.of(
        bad("empty", builder -> builder.allowWrite("")),
        bad("empty", builder -> builder.allowWrite(Path.of(""))),
        bad("a\\x00b", builder -> builder.denyRead("a\0b")),
        bad("~other/x", builder -> builder.denyRead("~other/x")),
        bad("$HOME/.ssh", builder -> builder.denyRead("$HOME/.ssh")),
        bad("*/../x", builder -> builder.denyWrite("*/../x")),
        bad("/etc/passwd", builder -> builder.allowDevice("/etc/passwd")),
        bad("/dev/../etc", builder -> builder.allowDevice("/dev/../etc")),
        bad("git-hooks", builder -> builder.allowProtected("hooks")),
        bad("65536", builder -> builder.exposePort(65536)),
        bad("\"0\"", builder -> builder.exposeOnFreePort(0)),
        bad("-1", builder -> builder.allowLocalPort(-1)),
        bad("A=B", builder -> builder.setEnv("A=B", "")),
        bad("0s", builder -> builder.timeout(Duration.ZERO)),
        bad("-5", builder -> builder.limitMemory(-5)),
        bad("NaN", builder -> builder.limitCpus(Double.NaN)),
        bad("bubblewrap", builder -> builder.backend("bwrap")),
        bad("name a program", builder -> builder.run()),
        bad("name a program", builder -> builder.run("")),
        bad("NUL", builder -> builder.run("echo", "a\0")),
        bad("NUL", builder -> builder.run(Command.of("true").environment("A", "\0"))),
        bad("-1s", builder -> builder.run(Command.of("true").timeout(Duration.ofSeconds(-1)))),
        bad("-1", builder -> builder.run(Command.of("true").captureLimit(-1))),
        bad("0x24", builder -> builder.run(Command.of("true").terminal(0, 24))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("calls")
  void isRefusedAndChangesNothing(String named, Consumer<Sandbox.Builder> call) {
    Sandbox.Builder builder = Sandbox.builder();

    SandboxException refusal =
        catchThrowableOfType(SandboxException.class, () -> call.accept(builder));

    assertThat(refusal).hasMessageContaining(named);
    assertThat(refusal.reason()).isEqualTo(SandboxException.Reason.INVALID_INPUT);
    assertThat(builder.toPolicy()).isEqualTo(Policy.defaults());
  }

  @Test
  void missingBackendNamesTheArtifactToAdd() {
    assertThatThrownBy(() -> Sandbox.builder().run("true"))
        .hasMessageContaining(
            OS.MAC.isCurrentOs() ? "dev.fence:fence-macos" : "dev.fence:fence-linux");
    assertThatThrownBy(() -> Sandbox.builder().backend("seatbelt"))
        .hasMessageContaining("dev.fence:fence-macos");
  }
}
