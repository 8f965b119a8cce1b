package dev.fence.macos;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence.Command;
import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

final class CommandShimsTest extends StandInTest {
  private Path tool;

  @BeforeEach
  void installTool() throws IOException {
    tool = Files.createDirectory(work.resolve("it's bin")).resolve("tool");
    SearchPath.writeScript(tool.toString(), "printf '[%s]' \"$@\"; cat; ${THEN:-exit 3}");
  }

  /** The check before launch does not read a script file. */
  private Command script(String text) throws IOException {
    return withTool(Command.of("/bin/sh", Files.writeString(work.resolve("s"), text).toString()));
  }

  private Command withTool(Command command) {
    return command.environment("PATH", tool.getParent() + ":/usr/bin:/bin");
  }

  @Test
  void aDescendantsDeniedCommandIsRefusedAndReported() throws IOException {
    Result result = builder().denyCommand("tool push").run(script("tool push 'a b'"));
    assertThat(result.exitCode()).isEqualTo(126);
    assertThat(result.stdout()).isEmpty();
    assertThat(result.stderr()).isEqualTo("tool: refused by denyCommand(tool push)\n");
    assertThat(result.violations())
        .extracting(Violation::kind, Violation::target)
        .containsExactly(tuple(Violation.Kind.COMMAND, "tool push a b"));
  }

  @Test
  void anAllowedOneGetsItsArgumentsInputAndStatus() throws IOException {
    Command command =
        script("tool -e 'x\ny' '' '\u65e5'").stdin("in").environment("PERL5OPT", "-Mno");
    Result result = builder().denyCommand("tool push").run(command);
    assertThat(result.stdout()).isEqualTo("[-e][x\ny][][\u65e5]in");
    assertThat(result.stderr()).isEmpty();
    assertThat(result.exitCode()).isEqualTo(3);
  }

  @Test
  void theProgramsOwnPathGetsAroundThemAsEnforcementSays() throws IOException {
    try (Sandbox sandbox = builder().denyCommand("tool push").build()) {
      assertThat(sandbox.run(script("\"" + tool + "\" push")).stdout()).isEqualTo("[push]");
      assertThat(sandbox.enforcement().level(Protection.COMMANDS))
          .isEqualTo(Enforcement.Level.BEFORE_LAUNCH);
      assertThat(sandbox.enforcement().detail(Protection.COMMANDS)).contains("guard rail");
    }
  }

  @Test
  void aMissingProgramStaysMissingAndAWaiverLeavesNoShim() throws IOException {
    Command command = script("command -v absent tool; command -v tool");
    assertThat(builder().denyCommand("absent x").run(command).stdout()).doesNotContain("absent");
    assertThat(builder().denyCommand("tool x").waive(Protection.COMMANDS).run(command).stdout())
        .endsWith(tool + "\n");
  }

  @Test
  void aYesBeforeLaunchIsNotAskedAgainAndCoversNoOtherRule() throws IOException {
    List<List<String>> asked = new CopyOnWriteArrayList<>();
    Sandbox.Builder builder =
        builder()
            .askCommand("tool push", "tool publish")
            .onAskedCommand(argv -> completedFuture(asked.add(argv) && !argv.contains("publish")));

    assertThat(builder.run(withTool(Command.shell("tool push"))).stdout()).isEqualTo("[push]");
    assertThat(asked).hasSize(1);

    Command nested =
        withTool(Command.of("tool", "push")).environment("THEN", "env THEN= tool publish");
    assertThat(builder.run(nested).exitCode()).isEqualTo(126);
    assertThat(asked).last().isEqualTo(List.of("tool", "publish"));
  }

  @Test
  void theProfileOpensTheShimsAndTheirSocketButNotTheLaunchers() throws IOException {
    Path kept = work.resolve("profile");
    Command command = script("command -v tool").environment("KEEP_PROFILE", kept.toString());
    Path shim = Path.of(builder().denyCommand("tool push").run(command).stdout().strip());
    Path own = shim.getParent().getParent().getParent();
    ProfileReader profile = new ProfileReader(Files.readString(kept));
    assertThat(profile.allowsFile("process-exec", shim.toString())).isTrue();
    assertThat(profile.allowsFile("file-write-data", shim.toString())).isFalse();
    assertThat(profile.allowsFile("network-outbound", own + "/ask")).isTrue();
    assertThat(profile.allowsFile("network-outbound", own + "/control")).isFalse();
  }
}
