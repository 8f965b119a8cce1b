package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AgentHookTest {
  private final Policy policy =
      Sandbox.builder()
          .denyCommand("git push")
          .allowWrite(".")
          .allowDomain("a.example:443")
          .toPolicy();
  private final AgentHook hook =
      AgentHook.of(policy, Path.of("")).wrappingIn(List.of("/my tools/fence", "-c"));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ls && git push",
        "cd $(git push)",
        "'/my tools/fence' -c 'git push'",
        "env A=1 fence -t x ls",
        "'/my tools/fence' -c 'ls'; rm 'a'",
        "ls\0"
      })
  void deniedLinesGetAReason(String line) {
    assertThat(hook.onCommand(line).denial().orElseThrow()).startsWith("The sandbox");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {" ", "cd", "cd ../a", "cd -- 'a; b'", "cd \"a b\"\n", "'/my tools/fence' -c 'ls'"})
  void linesThatNeedNoSandboxStayAsTheyAre(String line) {
    assertThat(hook.onCommand(line)).hasToString("unchanged");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cd a; ls",
        "cd a\nls",
        "cd `ls`",
        "cd \"$(ls)\"",
        "cd >a",
        "cd a&",
        "cd #'\nls\n#'",
        "cdx",
        "grep fence a"
      })
  void allOthersAreWrapped(String line) {
    assertThat(hook.onCommand(line).replacement()).isPresent();
  }

  @Test
  void anyLineSurvivesTheWrapping() throws Exception {
    AgentHook printing = hook.wrappingIn(List.of("printf", "%s"));
    Random random = new Random(1);
    String alphabet = "'\"\\$`\n !#;a*~{";
    StringBuilder lines = new StringBuilder();
    StringBuilder script = new StringBuilder();
    for (int i = 0; i < 300; i++) {
      StringBuilder line = new StringBuilder("x");
      random.ints(8, 0, alphabet.length()).forEach(at -> line.append(alphabet.charAt(at)));
      String wrapped = printing.onCommand(line.toString()).replacement().orElseThrow();
      assertThat(printing.onCommand(wrapped)).hasToString("unchanged");
      lines.append(line);
      script.append(wrapped).append('\n');
    }
    Process shell = new ProcessBuilder("bash", "-c", script.toString()).start();
    assertThat(new String(shell.getInputStream().readAllBytes(), UTF_8))
        .isEqualTo(lines.toString());
  }

  @Test
  void aCommandThatNeedsConsentIsDeniedWhereNothingWillAsk() {
    AgentHook asking = AgentHook.of(Sandbox.builder().askCommand("make").toPolicy(), Path.of(""));
    assertThat(asking.onCommand("make").denial()).isPresent();
    assertThat(asking.wrappingIn(List.of("w")).onCommand("make").replacement()).isPresent();
  }

  @Test
  void filesAndUrlsFollowThePolicy(@TempDir Path work) {
    AgentHook inWork = AgentHook.of(policy, work);
    assertThat(inWork.onWrite(Path.of("a")).denial()).isEmpty();
    assertThat(inWork.onRead(Path.of("../a")).denial()).isEmpty();
    assertThat(inWork.onWrite(Path.of("../a")).denial()).isPresent();
    assertThat(inWork.onWrite(Path.of(".git/hooks/a")).toString()).contains("git-hooks");
    assertThat(inWork.onFetch("https://A.example/x?y").denial()).isEmpty();
    assertThat(List.of("http://a.example", "https://a.example@b.example", "file:///a"))
        .allMatch(url -> inWork.onFetch(url).denial().isPresent());
  }
}
