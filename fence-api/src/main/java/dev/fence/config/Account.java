package dev.fence.config;

import dev.fence.text.PathText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The user on whose behalf settings are read: their variables, and so their home folder. */
public record Account(Map<String, String> variables) {
  /** Returns the user who runs this JVM. */
  public static Account current() {
    return new Account(System.getenv());
  }

  public String variable(String name) {
    return variables.getOrDefault(name, "");
  }

  public String home() {
    return folder("HOME", System.getProperty("user.home"));
  }

  /** Returns the absolute path that a variable holds, or else the fallback. */
  public String folder(String variable, String fallback) {
    return variable(variable).startsWith("/") ? variable(variable) : fallback;
  }

  /** Returns the file for a path that is absolute or starts with {@code ~/}. */
  public Path file(String path) {
    return PathText.toPath(path.startsWith("~/") ? home() + path.substring(1) : path);
  }

  /** Returns the user's own policy file, if there is one. */
  public Optional<Path> policyFile() {
    for (String stem : List.of(folder("XDG_CONFIG_HOME", "~/.config") + "/fence/", "~/.")) {
      for (String name : List.of("fence.jsonc", "fence.json")) {
        // A dangling link is found too, so that loading fails and its rules are not just lost.
        Path file = file(stem + name);
        if (Files.exists(file) || Files.isSymbolicLink(file)) {
          return Optional.of(file);
        }
      }
    }
    return Optional.empty();
  }

  /** Returns where Claude Code keeps the user's own settings. */
  public Path claudeSettings() {
    return file(folder("CLAUDE_CONFIG_DIR", "~/.claude") + "/settings.json");
  }
}
