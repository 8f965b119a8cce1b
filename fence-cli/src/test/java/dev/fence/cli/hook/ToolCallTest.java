package dev.fence.cli.hook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.AgentHook;
import dev.fence.Policy;
import dev.fence.SandboxException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ToolCallTest {
  private static ToolCall call(Agent agent, String message) {
    return new ToolCall(agent, message.replace('`', '"'));
  }

  private static String reply(Agent agent, String message) {
    ToolCall call = call(agent, message);
    AgentHook hook = AgentHook.of(Policy.defaults(), Path.of("")).wrappingIn(List.of("w"));
    return call.reply(hook.onCommand(call.targets().get(0))).replace('"', '`');
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CLAUDE   | Bash              | `allow`,`updatedInput`:             | `deny`,`permissionDecisionReason`:`The
          CURSOR   | Bash              | `allow`,`updatedInput`:             | `deny`,`permissionDecisionReason`:`The
          CODEX    | Bash              | `allow`,`updatedInput`:             | `deny`,`permissionDecisionReason`:`The
          CLAUDE   | Shell             | `allow`,`updated_input`:            | {`permission`:`deny`,`user_message`:`The
          OPENCODE | bash              | {`decision`:`wrap`,`tool_input`:    | {`decision`:`deny`,`reason`:`The
          GEMINI   | run_shell_command | {`hookSpecificOutput`:{`tool_input`: | {`decision`:`deny`,`reason`:`The
          HERMES   | terminal          | {`action`:`modify`,`args`:          | {`action`:`block`,`message`:`The
          COPILOT  | bash              | {`modifiedArgs`:                    | {`permissionDecision`:`deny`,
          """)
  void eachAgentIsAnsweredInItsFormat(Agent agent, String tool, String wrapped, String denied) {
    String message = "{`tool_name`:`" + tool + "`,`tool_input`:{`command`:`%s`,`n`:[1e3,null]}}";
    assertThat(reply(agent, message.formatted("ls")))
        .contains(wrapped + "{`command`:`w 'ls'`,`n`:[1e3,null]}");
    assertThat(reply(agent, message.formatted("reboot"))).contains(denied);
    assertThat(reply(agent, message.formatted("cd a"))).isEmpty();
  }

  @Test
  void copilotsArgumentsMayBeJsonInAString() {
    assertThat(reply(Agent.COPILOT, "{`toolName`:`bash`,`toolArgs`:`{\\`command\\`:\\`ls\\`}`}"))
        .isEqualTo("{`modifiedArgs`:{`command`:`w 'ls'`}}");
  }

  @Test
  void hermesNamesEveryFileOfAPatchAndEveryUrl() {
    String patch = "*** Update File: a b\\n+x\\n*** Move File: c -> /d\\n";
    assertThat(
            call(Agent.HERMES, "{`tool_name`:`patch`,`tool_input`:{`patch`:`" + patch + "`}}")
                .targets())
        .containsExactly("a b", "c", "/d");
    assertThat(
            call(Agent.HERMES, "{`tool_name`:`web_extract`,`tool_input`:{`urls`:[`a`,`b`]}}")
                .targets())
        .containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{`tool_name`:`Read`}", "{`hook_event_name`:`Stop`,`tool_name`:`Bash`}"})
  void otherToolsAndEventsPass(String message) {
    assertThat(call(Agent.CLAUDE, message).act()).isEqualTo(ToolCall.Act.OTHER);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "[]",
        "{}",
        "{} {}",
        "{`tool_input`:{`command`:[`ls`]}}",
        "{`tool_input`:{`command`:`a`,`command`:`b`}}"
      })
  void aMessageWithoutOneClearCommandIsAnError(String message) {
    assertThatThrownBy(() -> call(Agent.CLAUDE, message).targets())
        .isInstanceOf(SandboxException.class);
  }
}
