package dev.fence.cli;

import dev.fence.AgentHook;
import dev.fence.Command;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that say what to run. */
final class Program {
  @Option(names = "-c", paramLabel = "SCRIPT", description = "Run a script with /bin/sh.")
  @Nullable String script;

  @Option(
      names = "--shell",
      paramLabel = "default|user",
      description = "Run the script with bash, or with $SHELL.")
  @Nullable String shell;

  @Option(names = "--shell-login", description = "Run the script in a login shell.")
  boolean login;

  @Option(
      names = "--keep-fd",
      paramLabel = "N",
      description = "Pass descriptor N on. Inherited pipes always are.")
  List<String> keptDescriptors = new ArrayList<>();

  @Parameters(paramLabel = "COMMAND", description = "A program and its arguments.")
  List<String> argv = new ArrayList<>();

  Command command() {
    if (script != null && !argv.isEmpty()) {
      throw Exit.invalid(
          "argument", argv.get(0), "-c takes the whole script as one word, so put it in quotes");
    }
    if (script == null && argv.isEmpty()) {
      throw Exit.usage("Nothing to run. Give -- COMMAND or -c SCRIPT, or see fence --help.");
    }
    return Command.of(words()).keepDescriptors(Caller.descriptorsToKeep(keptDescriptors));
  }

  private List<String> words() {
    if (script == null && shell == null && !login) {
      return argv;
    }
    return List.of(
        Shell.program(shell, login),
        login ? "-lc" : "-c",
        script != null ? script : AgentHook.shellLine(argv));
  }
}
