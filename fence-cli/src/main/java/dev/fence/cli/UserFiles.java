package dev.fence.cli;

import dev.fence.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where the user's own files are. */
final class UserFiles {
  private UserFiles() {}

  static String home() {
    String home = System.getenv().getOrDefault("HOME", "");
    return home.startsWith("/") ? home : System.getProperty("user.home");
  }

  /** Returns the policy file that is in use, since a new one would hide it or be hidden by it. */
  static Path policyToWrite() {
    return Policy.userFile().orElseGet(UserFiles::newPolicy);
  }

  private static Path newPolicy() {
    String config = System.getenv().getOrDefault("XDG_CONFIG_HOME", "");
    Path folder = Path.of(config.startsWith("/") ? config : home() + "/.config", "fence");
    try {
      return Files.createDirectories(folder).resolve("fence.json");
    } catch (IOException e) {
      throw Exit.cannotWrite(folder.toString(), e);
    }
  }
}
