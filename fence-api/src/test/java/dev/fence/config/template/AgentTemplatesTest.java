package dev.fence.config.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.config.Account;
import dev.fence.config.PolicyWriter;
import dev.fence.config.json.JsonWriter;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AgentTemplatesTest {
  private static final Map<Template, String> LOGINS =
      Map.of(
          Template.CLAUDE, ".claude/.credentials.json",
          Template.CODEX, ".codex/auth.json",
          Template.GEMINI, ".gemini/oauth_creds.json",
          Template.OPENCODE, ".local/share/opencode/auth.json",
          Template.COPILOT, ".copilot/session-state/a",
          Template.AIDER, ".aider/analytics.json");

  private final Map<String, String> variables = new HashMap<>();
  private final Account account = new Account(variables);
  private Path home;

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
    variables.put("HOME", home.toString());
  }

  private Rules rules(Template template) {
    return Rules.resolve(
        template.load(account).settings(),
        Set.of(),
        new PathContext(home + "/work", "" + home, List.of(), PathContext.TempSpace.PRIVATE));
  }

  private boolean writes(Template template, String path) {
    RealPath target = RealPath.plain(home + "/" + path);
    return rules(template).files().checkWrite(target, FileRules.Shape.OTHER).allowed();
  }

  private boolean reads(Template template, String path) {
    return rules(template).files().checkRead(RealPath.plain(home + "/" + path)).allowed();
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "CODEX", "GEMINI", "OPENCODE", "COPILOT", "AIDER", "AGENT_SHELL"})
  void anAgentHasItsOwnStateInAFreshHomeAndNoOthers(Template template) {
    LOGINS.forEach(
        (owner, login) -> {
          assertThat(reads(template, login)).as(login).isEqualTo(owner == template);
          assertThat(writes(template, login)).as(login).isEqualTo(owner == template);
          assertThat(writes(Template.CODE, login)).as(login).isTrue();
        });
    assertThat(rules(template).settings().flag(Key.QUIET_READS)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "CLAUDE, .claude.json",
    "CLAUDE, .claude/.config.json",
    "CLAUDE, work/.claude/skills/a",
    "CODEX, .codex/hooks.json",
    "GEMINI, .gemini/extensions/a",
    "OPENCODE, .config/opencode/plugins/a.js",
    "OPENCODE, .cache/opencode/bin/rg",
    "COPILOT, .cache/copilot/pkg/a",
    "COPILOT, work/.github/hooks/a.json",
    "AIDER, work/.aider.conf.yml"
  })
  void whatWouldRunUnconfinedCannotBeChanged(Template template, String path) {
    assertThat(writes(template, path)).isFalse();
  }

  @Test
  void hostsAndKeysAreAnAgentsOwn() {
    Map<String, String> keys = Map.of("ANTHROPIC_API_KEY", "a", "OPENAI_API_KEY", "o");
    assertThat(rules(Template.CODEX).environment().apply(keys, Map.of()))
        .containsKey("OPENAI_API_KEY")
        .doesNotContainKey("ANTHROPIC_API_KEY");
    assertThat(rules(Template.CODEX).hosts().check("api.openai.com", 443).allowed()).isTrue();
    assertThat(rules(Template.CLAUDE).hosts().check("api.openai.com", 443).allowed()).isFalse();
    variables.put("ANTHROPIC_BASE_URL", "https://gateway.example/v1");
    assertThat(rules(Template.CLAUDE).hosts().check("gateway.example", 443).allowed()).isTrue();
    assertThat(rules(Template.CODEX).hosts().check("gateway.example", 443).allowed()).isFalse();
  }

  @Test
  void rulesFollowAMovedFolder() {
    variables.put("CLAUDE_CONFIG_DIR", home + "/moved");
    assertThat(writes(Template.CLAUDE, "moved/projects/a")).isTrue();
    assertThat(List.of("moved/settings.json", "moved/.claude.json"))
        .noneMatch(path -> writes(Template.CLAUDE, path));
    assertThat(reads(Template.CODEX, "moved/.credentials.json")).isFalse();
  }

  @Test
  void claudeGetsAStateFileOfItsOwnWhereThereIsNone() throws IOException {
    assertThat(rules(Template.CLAUDE).settings().map(Key.SET_ENV))
        .containsEntry("CLAUDE_CONFIG_DIR", home + "/.claude");
    Files.writeString(home.resolve(".claude.json"), "{}");
    assertThat(rules(Template.CLAUDE).settings().map(Key.SET_ENV))
        .doesNotContainKey("CLAUDE_CONFIG_DIR");
    assertThat(reads(Template.CLAUDE, ".claude.json")).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aHookSeesEveryCommandRuleOfATemplate(Template template) {
    Settings whole = template.load(account).settings();
    for (Key key : Key.values()) {
      if (key.path().matches("(command|ssh)\\..*")) {
        assertThat(template.commandRules().list(key)).isEqualTo(whole.list(key));
      }
    }
  }

  /** Loading a template checks nothing, for speed. */
  @ParameterizedTest
  @EnumSource
  void aTemplateIsAValidPolicyFile(Template template) {
    Settings settings = template.load(account).settings();
    var reloaded = Template.loader(account).parse(JsonWriter.write(PolicyWriter.tree(settings)));
    assertThat(reloaded.warnings()).isEmpty();
    assertThat(reloaded.settings()).isEqualTo(settings);
  }
}
