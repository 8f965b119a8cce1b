package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HooksIT extends EndToEnd {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String CLAUDE = "--claude-pre-tool-use";

  private String message(String line) throws Exception {
    return JSON.writeValueAsString(
        Map.of("tool_name", "Bash", "tool_input", Map.of("command", line), "cwd", "" + project));
  }

  private Outcome hook(String message, String... args) throws Exception {
    return finish(inProject(command(args)).directory(root.toFile()), message);
  }

  private Outcome bash(String line, String input) throws Exception {
    return finish(inProject(List.of("sh", write(root.resolve("line"), line).toString())), input);
  }

  @Test
  void anInstalledHookWrapsACommandThatThenRunsConfinedInBash() throws Exception {
    write(project.resolve("it's mine.json"), "{\"filesystem\": {\"allowWrite\": [\".\"]}}");
    Path real = write(root.resolve("dotfiles/settings.json"), "{\"model\": \"x\"}");
    Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rw-r-----"));
    Path link = Files.createDirectory(home.resolve(".claude")).resolve("settings.json");
    Files.createSymbolicLink(link, real);
    fence("hooks", "install", "--claude", "-s", "it's mine.json").exits(0);
    assertThat(link).isSymbolicLink();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(real)))
        .isEqualTo("rw-r-----");

    String installed = JSON.readTree(real.toFile()).findPath("command").asText();
    String line = "[[ a ]] && echo \"it's\" '$HOME' é $FENCE_SANDBOX >in\necho >../out # '";
    JsonNode reply = JSON.readTree(bash(installed, message(line)).exits(0).out());
    bash(reply.findPath("command").asText(), "").exits(1);
    assertThat(Files.readString(project.resolve("in"))).isEqualTo("it's $HOME é 1\n");
    assertThat(root.resolve("out")).doesNotExist();

    fence("hooks", "uninstall", "--claude").exits(0);
    assertThat(JSON.readTree(real.toFile())).isEqualTo(JSON.readTree("{\"model\": \"x\"}"));
  }

  @Test
  void thePolicyIsFoundFromTheAgentsFolder() throws Exception {
    write(project.resolve("fence.json"), "{\"command\": {\"deny\": [\"make deploy\"]}}");
    assertThat(hook(message("make deploy"), "--codex-pre-tool-use").exits(0).out())
        .contains("\"deny\"", "denyCommand(make deploy)");
    assertThat(hook(message("make"), "--codex-pre-tool-use").exits(0).out()).isEmpty();
    assertThat(hook(message("make"), "--codex-pre-tool-use", "--wrap").exits(0).out())
        .contains("-c 'make'");
  }

  @Test
  void insideASandboxCommandsAreJudgedAndNotWrapped() throws Exception {
    ProcessBuilder inside = inProject(command(CLAUDE, "--template=code"));
    inside.environment().put("FENCE_SANDBOX", "1");
    assertThat(finish(inside, message("ls")).exits(0).out()).isEmpty();
    assertThat(finish(inside, message("git push")).exits(0).out()).contains("\"deny\"");
  }

  @Test
  void windsurfIsToldByTheExitCode() throws Exception {
    String write =
        "{\"agent_action_name\":\"pre_write_code\",\"tool_info\":{\"file_path\":\"%s\"}}";
    hook(write.formatted("a"), "--windsurf-hook", "-t", "code").exits(0);
    assertThat(hook(write.formatted("/usr/a"), "--windsurf-hook", "-t", "code").exits(2).err())
        .contains("writing \"/usr/a\"");
  }

  @Test
  void everyFailureBlocks() throws Exception {
    String good = message("ls");
    assertThat(hook("{", CLAUDE).exits(2).err()).contains("not valid JSON");
    assertThat(hook(good, CLAUDE, "--bogus").exits(2).err()).contains("--bogus");
    assertThat(hook(good, "--claud-pre-tool-use").exits(2).err()).contains("--claud-");
    assertThat(hook(good, "-t", "nothing", CLAUDE).exits(2).err()).contains("nothing");
    write(project.resolve("fence.json"), "{\"command\": 1}");
    assertThat(hook(good, CLAUDE).exits(2).err()).contains("fence.json:1");
  }

  @Test
  void malformedSettingsAreLeftAlone() throws Exception {
    Path file = write(home.resolve(".cursor/hooks.json"), "{\"hooks\": [");
    assertThat(fence("hooks", "install", "--cursor").exits(125).err()).contains("left as it is");
    assertThat(file).hasContent("{\"hooks\": [");
    assertThat(file.getParent().toFile().list()).containsExactly("hooks.json");
  }
}
