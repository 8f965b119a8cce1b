package dev.fence.config.template;

import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.BuiltIn;
import dev.fence.rules.file.Glob;
import dev.fence.spi.Interception;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Fits the rules about coding agents to where a user keeps them and sends their requests. */
final class AgentTemplates {
  /** A folder as the templates spell it, the variable that moves it, and its path below that. */
  private record Movable(String usual, String variable, String below) {}

  private static final List<Movable> FOLDERS =
      List.of(
          new Movable("~/.claude", "CLAUDE_CONFIG_DIR", ""),
          new Movable("~/.codex", "CODEX_HOME", ""),
          new Movable("~/.copilot", "COPILOT_HOME", ""),
          new Movable("~/.gemini", "GEMINI_CLI_HOME", "/.gemini"),
          new Movable("~/.config/opencode", "XDG_CONFIG_HOME", "/opencode"),
          new Movable("~/.local/share/opencode", "XDG_DATA_HOME", "/opencode"),
          new Movable("~/.local/state/opencode", "XDG_STATE_HOME", "/opencode"));

  /** The variables that send the requests with a key to a gateway. */
  private static final Map<String, List<String>> GATEWAYS =
      Map.of(
          "ANTHROPIC_API_KEY", List.of("ANTHROPIC_BASE_URL"),
          "ANTHROPIC_AUTH_TOKEN", List.of("ANTHROPIC_BASE_URL"),
          "CLAUDE_CODE_OAUTH_TOKEN", List.of("ANTHROPIC_BASE_URL"),
          "OPENAI_API_KEY", List.of("OPENAI_BASE_URL", "OPENAI_API_BASE"),
          "CODEX_API_KEY", List.of("OPENAI_BASE_URL"),
          "GEMINI_API_KEY", List.of("GOOGLE_GEMINI_BASE_URL"),
          "GOOGLE_API_KEY", List.of("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
          "COPILOT_PROVIDER_API_KEY", List.of("COPILOT_PROVIDER_BASE_URL"));

  /** The parts that {@code code} takes of each agent's template. */
  private static final List<Key> STATE =
      List.of(Key.ALLOWED_DOMAINS, Key.ALLOW_WRITE, Key.DENY_WRITE, Key.ARGUMENTS);

  private AgentTemplates() {}

  static Settings withMovedFolders(Settings template, Account account) {
    Settings moved = template;
    for (Movable folder : FOLDERS) {
      String place = account.folder(folder.variable(), "");
      if (!place.isEmpty()) {
        // The built-in protections know these files only under the folder's usual name.
        for (String path : BuiltIn.AGENT_SETTINGS.paths()) {
          if (PathText.isWithin("~/" + path, folder.usual())) {
            moved = moved.with(Key.DENY_WRITE, "~/" + path);
          }
        }
        moved = BuildTool.moveCache(moved, folder.usual(), place + folder.below(), account);
      }
    }
    return moved;
  }

  /**
   * Claude Code's {@code .claude.json} names programs to run, so the one that it reads when
   * unconfined is never writable. Where there is none yet, it gets one that it reads only here.
   */
  static Settings withClaudesState(Settings template, Account account) {
    String moved = account.folder("CLAUDE_CONFIG_DIR", "");
    if (!moved.isEmpty()) {
      return template.with(Key.DENY_WRITE, Glob.escape(moved + "/.claude.json"));
    }
    return Files.exists(account.file("~/.claude.json"))
        ? template
        : template.withEntry(Key.SET_ENV, "CLAUDE_CONFIG_DIR", account.home() + "/.claude");
  }

  /**
   * Copilot's {@code config.json} can name hooks, and Copilot does not start without one. Where
   * there is none yet, it gets a folder that it reads only here.
   */
  static Settings withCopilotsState(Settings template, Account account) {
    String folder = account.folder("COPILOT_HOME", account.home() + "/.copilot");
    return Files.exists(account.file(folder + "/config.json"))
        ? template
        : template.withEntry(Key.SET_ENV, "COPILOT_HOME", folder + "/confined");
  }

  /** Gives the variables that a template sets to a path in the home folder their full value. */
  static Settings withFullPaths(Settings template, Account account) {
    Settings full = template;
    for (Map.Entry<String, String> variable : template.map(Key.SET_ENV).entrySet()) {
      String value = variable.getValue();
      if (value.startsWith("~/")) {
        String cache = account.folder("XDG_CACHE_HOME", account.home() + "/.cache");
        String path =
            value.startsWith("~/.cache/")
                ? cache + value.substring("~/.cache".length())
                : account.home() + value.substring(1);
        full = full.withEntry(Key.SET_ENV, variable.getKey(), path);
      }
    }
    return full;
  }

  /**
   * Allows the gateways that the user's variables name, and makes a secret of each key that is set.
   * A key stays as it is without the HTTP module, or if it goes to a gateway without TLS.
   */
  static Settings withKeys(Settings template, Map<String, List<String>> keys, Account account) {
    Settings fitted = template;
    for (Map.Entry<String, List<String>> key : keys.entrySet()) {
      List<String> hosts = new ArrayList<>(key.getValue());
      boolean replaceable = !account.variable(key.getKey()).isBlank();
      for (String variable : GATEWAYS.getOrDefault(key.getKey(), List.of())) {
        String url = account.variable(variable);
        if (!url.isEmpty()) {
          Settings gateway = BuildTool.allowUrl(CheckedSettings.EMPTY, url);
          fitted = fitted.extendedBy(gateway);
          hosts.addAll(gateway.list(Key.ALLOWED_DOMAINS));
          replaceable &= url.startsWith("https://");
        }
      }
      if (replaceable && !hosts.isEmpty() && Interception.isInstalled()) {
        for (String host : hosts) {
          fitted = fitted.withEntry(Key.SECRETS, key.getKey(), host);
        }
        fitted = fitted.with(Key.OPTIONAL_SECRETS, key.getKey());
      }
    }
    return fitted;
  }

  /** Returns only what lets an agent run: its hosts, its folders and its switches. */
  static Settings stateOf(Settings agent) {
    Settings state = agent;
    for (Key key : Key.values()) {
      state = STATE.contains(key) || !state.has(key) ? state : state.without(key);
    }
    for (Map.Entry<String, String> variable : agent.map(Key.SET_ENV).entrySet()) {
      // That one would move the cache of every tool.
      if (!variable.getKey().equals("XDG_CACHE_HOME")) {
        state = state.withEntry(Key.SET_ENV, variable.getKey(), variable.getValue());
      }
    }
    return state;
  }

  /** Returns the parent's settings without the denies of one agent's own folders and keys. */
  static Settings openedFor(Settings agent, Collection<String> keys, Settings parent) {
    return parent
        .without(
            Key.DENY_READ,
            path ->
                agent.list(Key.ALLOW_WRITE).contains(path + "/**")
                    || agent.list(Key.ALLOW_READ).contains(path))
        .without(Key.DENY_ENV, keys::contains);
  }
}
