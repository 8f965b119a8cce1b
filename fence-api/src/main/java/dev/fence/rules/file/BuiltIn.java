package dev.fence.rules.file;

import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The built-in write protections: files that the host would later execute or obey. */
public enum BuiltIn {
  SHELL_STARTUP(
      ".bashrc",
      ".bash_profile",
      ".bash_login",
      ".bash_logout",
      ".bash_aliases",
      ".profile",
      ".zshrc",
      ".zprofile",
      ".zshenv",
      ".zlogin",
      ".zlogout",
      ".cshrc",
      ".tcshrc",
      ".kshrc",
      ".ripgreprc",
      ".config/fish/config.fish",
      ".config/fish/conf.d"),
  /** Also {@code hooks} in any git directory. */
  GIT_HOOKS,
  /** Also the files in any git directory that hold or select its configuration. */
  GIT_CONFIG(".gitconfig", ".config/git/config", BuiltIn.STAGED_CONFIG),
  EDITOR_SETTINGS(".vscode", ".idea", ".vimrc", ".exrc", ".nvim.lua", ".emacs", ".dir-locals.el"),
  AGENT_SETTINGS(
      ".mcp.json",
      ".claude/settings.json",
      ".claude/settings.local.json",
      ".claude/commands",
      ".claude/agents",
      ".claude/hooks",
      ".cursor/mcp.json",
      ".cursor/hooks.json",
      ".codex/config.toml",
      ".gemini/settings.json"),
  /** Also the files that the policy in use was read from. */
  POLICY_FILE(
      "fence.json",
      "fence.jsonc",
      ".fence.json",
      ".fence.jsonc",
      ".config/fence/fence.json",
      ".config/fence/fence.jsonc",
      // An undo writes whatever a journal says.
      ".local/state/fence/journals");

  /** Where a judged git configuration is written, out of any command's reach, before its rename. */
  public static final String STAGED_CONFIG = ".fence-git-config";

  /** The protected entries of a git directory. */
  public static final Map<String, BuiltIn> IN_GIT_DIRECTORY =
      Map.of(
          "hooks",
          GIT_HOOKS,
          "config",
          GIT_CONFIG,
          "config.worktree",
          GIT_CONFIG,
          "commondir",
          GIT_CONFIG);

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> paths;

  BuiltIn(String... paths) {
    this.paths = List.of(paths);
  }

  /** Returns the protected paths, relative to any folder. */
  public List<String> paths() {
    return paths;
  }

  /** Returns the name by which a policy lifts it. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns the refusal of a write that it covers. */
  public Verdict verdict() {
    return Verdict.forbid(
        "built-in protection " + id(),
        "programs outside the sandbox run or obey this file, so make the change outside");
  }

  public static BuiltIn named(String id) {
    for (BuiltIn builtIn : values()) {
      if (builtIn.id().equals(id)) {
        return builtIn;
      }
    }
    String known = Stream.of(values()).map(BuiltIn::id).collect(Collectors.joining(", "));
    throw Text.invalid("built-in protection", id, "use one of " + known);
  }
}
