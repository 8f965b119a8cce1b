package dev.fence.cli.hook;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The agents whose hooks the command can answer. */
public enum Agent {
  CLAUDE("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
  CODEX("CODEX_HOME", ".codex", "hooks.json"),
  CURSOR("", ".cursor", "hooks.json"),
  OPENCODE("XDG_CONFIG_HOME", ".config", "opencode/opencode.json"),
  WINDSURF("", ".codeium/windsurf", "hooks.json"),
  HERMES("HERMES_HOME", ".hermes", "config.yaml"),
  GEMINI("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
  COPILOT("COPILOT_HOME", ".copilot", "hooks/fence.json");

  private final String variable;
  private final String folder;
  private final String file;

  Agent(String variable, String folder, String file) {
    this.variable = variable;
    this.folder = folder;
    this.file = file;
  }

  /** Returns the agent whose hook mode this argument selects, if any. */
  public static @Nullable Agent withFlag(String argument) {
    for (Agent agent : values()) {
      if (agent.flag().equals(argument)) {
        return agent;
      }
    }
    return null;
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the flag that makes the command answer this agent's hook. */
  public String flag() {
    return this == WINDSURF ? "--windsurf-hook" : "--" + id() + "-pre-tool-use";
  }

  /** Returns whether its commands are wrapped only on request. */
  public boolean wrapsOnRequest() {
    return this == CODEX || this == HERMES;
  }

  /** Returns whether an allowed command is replaced by one that runs it confined. */
  public boolean wraps(boolean requested) {
    return wrapsOnRequest() ? requested : this != WINDSURF;
  }

  /** Returns the file that holds the user's hooks. */
  public String settingsFile(String home) {
    String moved = System.getenv().getOrDefault(variable, "");
    return (moved.startsWith("/") ? moved : home + "/" + folder) + "/" + file;
  }
}
