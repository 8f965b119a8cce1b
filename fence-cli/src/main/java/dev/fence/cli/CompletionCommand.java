package dev.fence.cli;

import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;

@Command(description = "Print a completion script. Load it with: source <(fence completion bash)")
final class CompletionCommand implements Callable<Integer> {
  @Parameters(arity = "0..1", paramLabel = "bash|zsh|fish|powershell", description = "The shell.")
  String shell = "bash";

  @Override
  public Integer call() {
    CommandLine root = Parser.everything();
    Console.print(
        switch (shell) {
          case "bash", "zsh" -> AutoComplete.bash("fence", root);
          case "fish" -> fish(root);
          case "powershell" -> powerShell(root);
          default -> throw Exit.invalid("shell", shell, "use bash, zsh, fish or powershell");
        });
    return Exit.OK;
  }

  private static String powerShell(CommandLine root) {
    StringBuilder cases = new StringBuilder();
    root.getSubcommands()
        .forEach(
            (name, command) -> cases.append("    '" + name + "' { '" + flags(command) + "' }\n"));
    return """
        Register-ArgumentCompleter -Native -CommandName fence -ScriptBlock {
          param($word, $line)
          $offered = switch ("$($line.CommandElements[1])") {
        %s    default { '%s %s' }
          }
          $offered -split ' ' | Where-Object { $_.StartsWith($word) }
        }
        """
        .formatted(cases, String.join(" ", root.getSubcommands().keySet()), flags(root));
  }

  private static String flags(CommandLine command) {
    return String.join(" ", command.getCommandSpec().optionsMap().keySet());
  }

  private static String fish(CommandLine root) {
    StringBuilder script = new StringBuilder(fishOptions(root, "__fish_use_subcommand"));
    root.getSubcommands()
        .forEach(
            (name, command) -> {
              script.append("complete -c fence -n __fish_use_subcommand -a " + name + "\n");
              script.append(fishOptions(command, "'__fish_seen_subcommand_from " + name + "'"));
            });
    return script.toString();
  }

  private static String fishOptions(CommandLine command, String condition) {
    StringBuilder lines = new StringBuilder();
    for (OptionSpec option : command.getCommandSpec().options()) {
      lines.append("complete -c fence -n ").append(condition);
      for (String name : option.names()) {
        lines.append(name.startsWith("--") ? " -l " + name.substring(2) : " -s " + name.charAt(1));
      }
      if (option.completionCandidates() != null) {
        lines.append(" -x -a '" + String.join(" ", option.completionCandidates()) + "'");
      } else if (option.arity().max() > 0) {
        lines.append(" -r");
      }
      lines.append(" -d '" + option.description()[0].replace("'", "\\'") + "'\n");
    }
    return lines.toString();
  }
}
