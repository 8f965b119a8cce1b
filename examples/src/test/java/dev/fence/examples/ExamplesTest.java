package dev.fence.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ExamplesTest {
  private static String run(Command example, String input) throws Exception {
    Process process = new ProcessBuilder(example.argv()).redirectErrorStream(true).start();
    try (var stdin = process.getOutputStream()) {
      stdin.write(input.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  @Test
  void theReplayedServiceGetsTheRecordedAnswerAndNotTheDatabase() throws Exception {
    assertThat(run(Command.java(Replay.class), ""))
        .containsPattern("(?s)recorded: (approval -?\\d+), not stored.*replayed: \\1, not stored")
        .doesNotContain("never asked for")
        .containsPattern("violation: connect 127.0.0.1:\\d+ .*allowLocalPort");
  }

  @Test
  void theAgentReachesOnlyTheHostThatTheUserAllows() throws Exception {
    assertThat(run(Command.java(Agent.class), "y\nn\n"))
        .contains("wrote my notes", "could not change .bashrc", "denyCommand(git push)")
        .contains("docs.example says hello", "tracker.example says nothing")
        .contains("violation: connect tracker.example:80");
  }

  @Test
  void theGraderSurvivesEveryAnswer() throws Exception {
    assertThat(run(Command.java(Grader.class), ""))
        .contains("ada: correct", "bob: wrong: [3, 1, 2]", "cy: too slow", "dee: failed: ");
  }

  @Test
  void theShellToolAsksGrantsAndRetries() throws Exception {
    assertThat(run(Command.java(ShellTool.class), "y\nn\ny\n"))
        .containsSubsequence(
            "allowWrite",
            "tool: buy milk\nexit code 0",
            "tracker.example",
            "The sandbox refused",
            "exit code 6",
            "Run rm notes.txt?",
            "tool: exit code 0");
  }
}
