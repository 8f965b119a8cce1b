package dev.fence.cli.hook;

import static dev.fence.cli.hook.Json.object;

import dev.fence.HookAnswer;
import dev.fence.config.json.JsonWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One message from an agent to its hook, and the reply in that agent's format. */
public final class ToolCall {
  /** What the tool is about to do. */
  public enum Act {
    RUN,
    WRITE,
    FETCH,
    /** Another tool, or another event. */
    OTHER
  }

  private static final List<String> BEFORE_TOOL =
      List.of("", "PreToolUse", "preToolUse", "BeforeTool", "pre_tool_call");
  private static final List<String> SHELL_TOOLS =
      List.of("", "Bash", "bash", "Shell", "run_shell_command", "terminal");
  private static final String PATCHED_FILE =
      "(?m)^\\*\\*\\*\\s*(?:(?:Add|Update|Delete|Move)\\s+File|Move\\s+to):\\s*(.+?)(?:\\s*->\\s*(.+?))?\\s*$";

  private final Agent agent;
  private final Json message;
  private final Json input;
  private final String tool;

  /**
   * Reads a message.
   *
   * @throws dev.fence.SandboxException if it is malformed
   */
  public ToolCall(Agent agent, String text) {
    message = Json.parse(text.startsWith("\ufeff") ? text.substring(1) : text);
    tool = message.firstString("tool_name", "toolName", "agent_action_name");
    // Cursor also runs the hooks in Claude Code's settings.
    boolean either = agent == Agent.CLAUDE || agent == Agent.CURSOR;
    boolean fromCursor = tool.equals("Shell") || event().equals("preToolUse");
    this.agent = !either ? agent : fromCursor ? Agent.CURSOR : Agent.CLAUDE;
    Json arguments = message.get(agent == Agent.WINDSURF ? "tool_info" : "tool_input");
    arguments = arguments.isAbsent() ? message.get("toolArgs") : arguments;
    input = arguments.isString() && act() != Act.OTHER ? Json.parse(arguments.text()) : arguments;
  }

  private String event() {
    return message.firstString("hook_event_name");
  }

  public Act act() {
    if (!BEFORE_TOOL.contains(event())) {
      return Act.OTHER;
    }
    if (SHELL_TOOLS.contains(tool) || tool.equals("pre_run_command")) {
      return Act.RUN;
    }
    return switch (agent.id() + " " + tool) {
      case "windsurf pre_write_code", "hermes write_file", "hermes patch" -> Act.WRITE;
      case "hermes web_extract" -> Act.FETCH;
      default -> Act.OTHER;
    };
  }

  /** Returns the agent's working directory, or "" if the message does not tell. */
  public String directory() {
    String base = message.firstString("cwd");
    String own = input.firstString("cwd", "working_directory", "workingDirectory");
    return own.isEmpty() ? base : own.startsWith("/") || base.isEmpty() ? own : base + "/" + own;
  }

  /** Returns the one command line, or the paths or URLs. A call that has none is an error. */
  public List<String> targets() {
    List<String> fields =
        switch (act()) {
          case RUN -> List.of(agent == Agent.WINDSURF ? "command_line" : "command");
          case WRITE -> List.of("path", "file_path");
          default -> List.of("url", "urls");
        };
    List<String> targets = new ArrayList<>();
    for (String field : fields) {
      Json value = input.get(field);
      for (Json item : field.equals("urls") ? value.children() : List.of(value)) {
        if (item.isString()) {
          targets.add(item.text());
        } else if (!item.text().equals("null")) {
          throw Json.malformed("its " + field + " is not a string");
        }
      }
    }
    if (act() == Act.WRITE) {
      Matcher header = Pattern.compile(PATCHED_FILE).matcher(input.firstString("patch"));
      while (header.find()) {
        targets.add(header.group(1));
        if (header.group(2) != null) {
          targets.add(header.group(2));
        }
      }
    }
    if (targets.isEmpty()) {
      throw Json.malformed("it has no " + fields.get(0));
    }
    return targets;
  }

  /** Returns what to print, which is nothing for a call that goes ahead as it is. */
  public String reply(HookAnswer answer) {
    if (answer.denial().isPresent()) {
      return JsonWriter.line(denial(answer.denial().get()));
    }
    return answer.replacement().isEmpty()
        ? ""
        : JsonWriter.line(replacement(input.with("command", answer.replacement().get())));
  }

  private Map<String, Object> denial(String reason) {
    return switch (agent) {
      case CLAUDE, CODEX -> preToolUse("deny", "permissionDecisionReason", reason);
      case CURSOR ->
          object(
              "permission",
              "deny",
              "user_message",
              reason,
              "agent_message",
              reason,
              "continue",
              true);
      case OPENCODE, GEMINI -> object("decision", "deny", "reason", reason);
      case HERMES -> object("action", "block", "message", reason);
      case COPILOT -> object("permissionDecision", "deny", "permissionDecisionReason", reason);
      case WINDSURF -> throw new IllegalStateException("Windsurf reads only the exit code");
    };
  }

  private Map<String, Object> replacement(Map<String, Object> arguments) {
    return switch (agent) {
      case CLAUDE, CODEX -> preToolUse("allow", "updatedInput", arguments);
      case CURSOR -> object("permission", "allow", "updated_input", arguments, "continue", true);
      case OPENCODE -> object("decision", "wrap", "tool_input", arguments);
      case GEMINI -> object("hookSpecificOutput", object("tool_input", arguments));
      case HERMES -> object("action", "modify", "args", arguments);
      case COPILOT -> object("modifiedArgs", arguments);
      case WINDSURF -> throw new IllegalStateException("Windsurf cannot change a command");
    };
  }

  private static Map<String, Object> preToolUse(String decision, String key, Object value) {
    return object(
        "hookSpecificOutput",
        object("hookEventName", "PreToolUse", "permissionDecision", decision, key, value));
  }
}
