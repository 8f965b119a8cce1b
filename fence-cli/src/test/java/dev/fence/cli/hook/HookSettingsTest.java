package dev.fence.cli.hook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.config.json.JsonWriter;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class HookSettingsTest {
  private static HookSettings settings(Agent agent, String template) {
    List<String> argv = List.of("/opt/f", agent.flag(), "--template", template);
    return new HookSettings(agent, argv, Path.of("/home/a/settings.json"));
  }

  @ParameterizedTest
  @EnumSource
  void installingIsIdempotentAndUninstallingRestoresTheText(Agent agent) {
    String original =
        agent == Agent.HERMES
            ? "# mine\nmodel: x # why\nlist:\n  - 'a'\n"
            : "// mine\r\n{\r\n\t\"version\": 1,\r\n\t\"n\": 1.50 // why\r\n}\r\n";
    HookSettings settings = settings(agent, "code");
    String installed = settings.installedIn(original);
    assertThat(installed).contains(agent == Agent.OPENCODE ? "plugin.js" : agent.flag(), " mine");
    assertThat(settings.installedIn(installed)).isEqualTo(installed);
    assertThat(settings.installedIn(settings(agent, "maven").installedIn(original)))
        .isEqualTo(installed);
    assertThat(settings.removedFrom(installed)).isEqualTo(original);
    assertThat(settings.removedFrom("")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"OURS,MINE", "MINE,OURS", "MINE, // a\n OURS", "OURS /* , */ ,OURS,MINE,"})
  void fencesOwnEntryGivesWayAndTheUsersStays(String handlers) {
    String mine = "{\"command\":\"lint\"}";
    String text =
        "{\"hooks\":{\"PreToolUse\":[{\"hooks\":[%s]}]}}"
            .formatted(
                handlers
                    .replace("MINE", mine)
                    .replace("OURS", "{\"command\":\"fence --claude-pre-tool-use\"}"));
    HookSettings settings = settings(Agent.CLAUDE, "code");
    assertThat(settings.installedIn(text)).containsOnlyOnce("--claude-pre-tool-use");
    assertThat(JsonWriter.line(Json.parse(settings.removedFrom(settings.installedIn(text)))))
        .isEqualTo("{\"hooks\":{\"PreToolUse\":[{\"hooks\":[" + mine + "]}]}}");
  }

  @Test
  void aNullIsReplacedAndAnotherShapeIsRefused() {
    assertThat(
            JsonWriter.line(
                Json.parse(settings(Agent.GEMINI, "a").installedIn("{\"hooks\":null}"))))
        .startsWith("{\"hooks\":{\"BeforeTool\":[{");
    assertThat(settings(Agent.HERMES, "a").installedIn("hooks:\n")).contains("fail_closed: true");
    assertThatThrownBy(() -> settings(Agent.CLAUDE, "a").installedIn("{\"hooks\":[]}"))
        .hasMessage("its hooks is not an object");
    assertThatThrownBy(() -> settings(Agent.HERMES, "a").installedIn("hooks: [a]"))
        .hasMessage("its hooks is not a mapping");
  }
}
