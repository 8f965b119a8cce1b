package dev.fence.cli;

import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the shell for a script. */
final class Shell {
  /** Those whose scripts the command rules can read. */
  private static final List<String> KNOWN = List.of("sh", "bash", "zsh", "ksh", "dash", "fish");

  private Shell() {}

  /** Returns the program for a value of {@code --shell}. */
  static String program(@Nullable String choice, boolean login) {
    if (choice == null) {
      return login ? "bash" : "/bin/sh";
    }
    return switch (choice) {
      case "default" -> "bash";
      case "user" -> usersOwn();
      default -> throw Exit.invalid("--shell", choice, "use default, which is bash, or user");
    };
  }

  private static String usersOwn() {
    String shell = System.getenv().getOrDefault("SHELL", "");
    if (!shell.startsWith("/")
        || !KNOWN.contains(shell.substring(shell.lastIndexOf('/') + 1))
        || !Files.isExecutable(NativeText.path(shell))) {
      throw Exit.invalid(
          "$SHELL",
          shell,
          "--shell user needs the absolute path of one of " + String.join(", ", KNOWN));
    }
    return shell;
  }
}
