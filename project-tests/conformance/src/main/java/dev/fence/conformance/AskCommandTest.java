package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.CommandPrompt;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Commands that run only if the application approves. */
final class AskCommandTest extends Conformance {
  private final List<List<String>> asked = new CopyOnWriteArrayList<>();

  private Sandbox.Builder answering(boolean yes) {
    return writable()
        .askCommand("touch")
        .onAskedCommand(
            argv -> {
              asked.add(argv);
              return CompletableFuture.completedFuture(yes);
            });
  }

  @Test
  void launchIsAskedAboutOnce() {
    Result refused = answering(false).run("touch", "no");
    succeeds(answering(true).run("touch", "yes"));

    assertThat(refused.exitCode()).isEqualTo(126);
    assertThat(reported(refused, Violation.Kind.COMMAND, "touch no").rule())
        .contains("answered no");
    assertThat(asked).containsExactly(List.of("touch", "no"), List.of("touch", "yes"));
    assertThat(work.toFile().list()).containsExactly("yes");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void scriptIsAskedAboutWithItsRealArgumentsAtEachExec() {
    Command script = sh("false && touch never; for n in a b; do touch $n; done");

    reported(answering(false).run(script), Violation.Kind.COMMAND, "touch b");
    assertThat(work).isEmptyDirectory();
    succeeds(answering(true).run(script));

    assertThat(asked).extracting(argv -> argv.get(1)).containsExactly("a", "b", "a", "b");
    assertThat(work.toFile().list()).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void noPromptAnExceptionAndAMissedDeadlineDeny() {
    CommandPrompt throwing =
        argv -> {
          throw new IllegalStateException("no user");
        };
    for (Sandbox.Builder builder :
        List.of(
            writable(),
            writable().onAskedCommand(throwing),
            writable().onAskedCommand(argv -> new CompletableFuture<>(), Duration.ofMillis(30)))) {
      Result result = fails(builder.askCommand("touch").run(sh("touch file")));

      assertThat(reported(result, Violation.Kind.COMMAND, "touch file").rule())
          .startsWith("askCommand(touch)");
    }
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void denyIsNotAskedAboutAndAGrantEndsTheAsking() {
    Session session =
        closeLater(answering(false).denyCommand("touch secret").build()).openSession();
    assertThat(session.checkCommand("touch file").allowed()).isFalse();

    session.grant(Sandbox.builder().allowCommand("touch").toPolicy());

    succeeds(session.run(sh("touch file")));
    fails(session.run(sh("touch secret")));
    assertThat(asked).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void openQuestionHoldsUpOnlyItsOwnProcess() throws Exception {
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    Sandbox.Builder builder =
        writable()
            .askCommand("touch")
            .onAskedCommand(
                argv -> {
                  asked.add(argv);
                  return answer;
                });
    SandboxedProcess process =
        start(builder, sh("touch late & read go; mkdir early; echo made; wait"));
    eventually("it is asked", () -> !asked.isEmpty());

    Processes.proceed(process);
    assertThat(Processes.readLine(process)).isEqualTo("made");
    assertThat(work.toFile().list()).containsExactly("early");
    answer.complete(true);

    succeeds(process.result());
    assertThat(work.resolve("late")).exists();
  }
}
