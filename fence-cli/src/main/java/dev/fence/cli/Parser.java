package dev.fence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** Turns the arguments into the command to call. It inspects only the subcommand that is used. */
final class Parser {
  static final List<String> SUBCOMMANDS =
      List.of(
          "check",
          "config",
          "explain",
          "learn",
          "changes",
          "import",
          "hooks",
          "doctor",
          "completion");

  private Parser() {}

  static Callable<Integer> parse(List<String> args) {
    if (!args.isEmpty() && SUBCOMMANDS.contains(args.get(0))) {
      return parse(subcommand(args.get(0)), "fence " + args.get(0), args.subList(1, args.size()));
    }
    RunCommand run = new RunCommand(List.of());
    Callable<Integer> parsed = parse(run, "fence", args);
    // Flags may come before a subcommand too. After "--" its name is a program's.
    int first = args.size() - run.program.argv.size();
    if (first > 0
        && first < args.size()
        && SUBCOMMANDS.contains(args.get(first))
        && !args.get(first - 1).equals("--")) {
      List<String> reordered = new ArrayList<>(args);
      reordered.add(0, reordered.remove(first));
      return parse(reordered);
    }
    return parsed;
  }

  private static Callable<Integer> parse(
      Callable<Integer> command, String name, List<String> args) {
    CommandLine line = commandLine(command).setCommandName(name);
    line.setStopAtPositional(line.getMixins().containsKey("program"));
    try {
      if (!line.parseArgs(args.toArray(new String[0])).isUsageHelpRequested()) {
        return command;
      }
    } catch (CommandLine.ParameterException e) {
      if (name.equals("fence")
          && args.stream().takeWhile(word -> !word.equals("--")).anyMatch(HookMode::isMeantBy)) {
        return () -> HookMode.run(args);
      }
      throw Exit.usage(
          Console.printable(String.valueOf(e.getMessage())) + ". See " + name + " --help.");
    }
    return () -> {
      Console.print((name.equals("fence") ? everything() : line).getUsageMessage());
      return Exit.OK;
    };
  }

  /** Returns the whole command tree, for help and completion. */
  static CommandLine everything() {
    CommandLine root = commandLine(new RunCommand(List.of()));
    SUBCOMMANDS.forEach(name -> root.addSubcommand(name, commandLine(subcommand(name))));
    return root;
  }

  private static CommandLine commandLine(Callable<Integer> command) {
    CommandLine line = new CommandLine(command);
    line.getCommandSpec()
        .interpolateVariables(false)
        .addOption(
            CommandLine.Model.OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Show this help.")
                .build())
        .usageMessage()
        .sortOptions(false)
        .abbreviateSynopsis(true)
        .longOptionsMaxWidth(28)
        .width(100);
    return line.setExpandAtFiles(false)
        .setTrimQuotes(false)
        .setOverwrittenOptionsAllowed(false)
        .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF));
  }

  private static Callable<Integer> subcommand(String name) {
    return switch (name) {
      case "check" -> new CheckCommand();
      case "config" -> new ConfigCommand();
      case "explain" -> new ExplainCommand();
      case "learn" -> new LearnCommand();
      case "changes" -> new ChangesCommand();
      case "import" -> new ImportCommand();
      case "hooks" -> new HooksCommand();
      case "doctor" -> new DoctorCommand(null);
      default -> new CompletionCommand();
    };
  }
}
