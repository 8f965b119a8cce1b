package dev.fence.cli.hook;

import static dev.fence.cli.hook.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.AgentHook;
import dev.fence.config.json.JsonWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Puts the command's hook into the text of an agent's settings, and takes it out again. */
public final class HookSettings {
  /** The file beside OpenCode's settings that holds the plugin. */
  public static final String PLUGIN = "fence-plugin.js";

  private final Agent agent;
  private final List<String> argv;
  private final Path file;

  /** Prepares for a hook that runs this command, in this settings file. */
  public HookSettings(Agent agent, List<String> argv, Path file) {
    this.agent = agent;
    this.argv = argv;
    this.file = file;
  }

  /** Returns the settings with this hook in place of any earlier one of ours or of Fence's. */
  public String installedIn(String text) {
    if (agent == Agent.HERMES) {
      return HermesSettings.replaceHooks(text, AgentHook.shellLine(argv));
    }
    JsonEditor editor = new JsonEditor(text);
    if (isCurrent(editor)) {
      return text;
    }
    removeHooks(editor);
    boolean versioned = agent == Agent.CURSOR || agent == Agent.COPILOT;
    if (versioned && editor.find(List.of("version")).isAbsent()) {
      editor.put(List.of(), "version", 1);
    }
    lists().forEach(path -> editor.append(path, entry()));
    return editor.text();
  }

  /** Returns the settings without the hook. */
  public String removedFrom(String text) {
    if (agent == Agent.HERMES) {
      return HermesSettings.replaceHooks(text, null);
    }
    JsonEditor editor = new JsonEditor(text);
    return removeHooks(editor) ? editor.text() : text;
  }

  /** Returns the source of OpenCode's plugin. */
  public String plugin() {
    try (InputStream in = requireNonNull(HookSettings.class.getResourceAsStream(PLUGIN))) {
      return new String(in.readAllBytes(), UTF_8).replace("HOOK_COMMAND", JsonWriter.line(argv));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<List<String>> lists() {
    return switch (agent) {
      case CLAUDE, CODEX -> List.of(List.of("hooks", "PreToolUse"));
      case CURSOR, COPILOT -> List.of(List.of("hooks", "preToolUse"));
      case GEMINI -> List.of(List.of("hooks", "BeforeTool"));
      case WINDSURF ->
          List.of(List.of("hooks", "pre_run_command"), List.of("hooks", "pre_write_code"));
      default -> List.of(List.of("plugin"));
    };
  }

  private Object entry() {
    // Agents go on after any other code, such as that of a JVM that is missing or cannot start.
    String line = AgentHook.shellLine(argv) + " || exit 2";
    List<Map<String, Object>> handlers = List.of(object("type", "command", "command", line));
    return switch (agent) {
      case CLAUDE, CODEX -> object("matcher", "Bash", "hooks", handlers);
      case GEMINI -> object("matcher", "run_shell_command", "hooks", handlers);
      case CURSOR -> object("matcher", "Shell", "command", line);
      case COPILOT -> object("type", "command", "matcher", "bash", "bash", line);
      case WINDSURF -> object("command", line, "show_output", true);
      default -> file.resolveSibling(PLUGIN).toUri().toString();
    };
  }

  private boolean isCurrent(JsonEditor editor) {
    for (List<String> path : lists()) {
      List<Json> ours = editor.find(path).children().stream().filter(this::holdsHook).toList();
      if (!JsonWriter.line(ours).equals(JsonWriter.line(List.of(entry())))) {
        return false;
      }
    }
    return true;
  }

  private boolean isHook(Json entry) {
    return agent == Agent.OPENCODE
        ? entry.text().endsWith("/" + PLUGIN)
            || entry.text().startsWith("@fencesandbox/opencode-fence")
        : callsHook(entry.firstString("command", "bash"), agent);
  }

  static boolean callsHook(String line, Agent agent) {
    return (line + " ").contains(" " + agent.flag() + " ");
  }

  private boolean holdsHook(Json entry) {
    return isHook(entry) || entry.get("hooks").children().stream().anyMatch(this::isHook);
  }

  private boolean removeHooks(JsonEditor editor) {
    boolean removed = false;
    for (List<String> path : lists()) {
      while (removeOne(editor, editor.find(path))) {
        removed = true;
        for (int depth = path.size(); depth > 0; depth--) {
          Json parent = editor.find(path.subList(0, depth - 1));
          Json emptied = parent.get(path.get(depth - 1));
          if (emptied.children().isEmpty()) {
            editor.remove(parent, emptied);
          }
        }
      }
    }
    return removed;
  }

  /** A group of handlers may hold the user's own beside ours. */
  private boolean removeOne(JsonEditor editor, Json list) {
    for (Json entry : list.children()) {
      Json group = entry.get("hooks");
      if (holdsHook(entry) && (group.children().size() < 2 || !removeOne(editor, group))) {
        editor.remove(list, entry);
      }
      if (holdsHook(entry)) {
        return true;
      }
    }
    return false;
  }
}
