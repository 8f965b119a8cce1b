package dev.fence.rules.command;

import static java.util.Map.entry;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the commands that shells and programs such as {@code env} take as arguments. */
final class Wrappers {
  /**
   * The arguments of a wrapper.
   *
   * @param valued its options that take a value
   * @param operands how many operands of its own come before the command
   */
  private record Shape(Set<String> valued, int operands) {
    Shape(String valued, int operands) {
      this(Arguments.set(valued), operands);
    }
  }

  private static final Map<String, Shape> SHAPES =
      Map.ofEntries(
          entry("builtin", new Shape("", 0)),
          entry("caffeinate", new Shape("-t -w", 0)),
          entry("chroot", new Shape("--userspec --groups", 1)),
          entry("chrt", new Shape("", 1)),
          entry("command", new Shape("", 0)),
          entry("doas", new Shape("-u -C", 0)),
          entry("env", new Shape("-u -C -P -a --unset --chdir --argv0", 0)),
          entry("exec", new Shape("-a", 0)),
          entry("flock", new Shape("-w -E --timeout --conflict-exit-code", 1)),
          entry("ionice", new Shape("-c -n --class --classdata", 0)),
          entry("nice", new Shape("-n --adjustment", 0)),
          entry("nohup", new Shape("", 0)),
          entry("npx", new Shape("-p --package", 0)),
          entry("setsid", new Shape("", 0)),
          entry("stdbuf", new Shape("-i -o -e", 0)),
          entry("strace", new Shape("-e -o -p -s -u -E -P", 0)),
          entry("sudo", new Shape("-u -g -p -C -D -R -T -U -r -t --user --group --chdir", 0)),
          entry("taskset", new Shape("", 1)),
          entry("time", new Shape("-f -o --format --output", 0)),
          entry("timeout", new Shape("-k -s --kill-after --signal", 1)),
          entry("watch", new Shape("-n --interval", 0)),
          entry("xargs", new Shape("-a -d -E -I -J -L -n -P -s --max-args --max-procs", 0)));

  private static final Set<String> FIND_ACTIONS = Arguments.set("-exec -execdir -ok -okdir");

  private Wrappers() {}

  /** Returns the pipelines that a call runs, given the here-document that it reads. */
  static List<List<Step>> startedBy(CommandReading call, String input, int depth) {
    List<String> args = call.args();
    if (call.isShell()) {
      List<String> operands = Arguments.from(args, call.ownOptions().size());
      if (call.hasShellOption('c')) {
        return operands.isEmpty() ? List.of() : Step.ofScript(operands.get(0), depth);
      }
      boolean readsInput = operands.isEmpty() || call.hasShellOption('s');
      return readsInput ? Step.ofScript(input, depth) : List.of();
    }
    return switch (call.name()) {
      case "eval" -> Step.ofScript(String.join(" ", args), depth);
      case "trap" -> args.size() < 2 ? List.of() : Step.ofScript(args.get(0), depth);
      case "su", "runuser" -> Step.ofScript(valueOf(args, "-c", "--command"), depth);
      case "find" -> findActions(args, depth);
      default -> {
        Shape shape = SHAPES.get(call.name());
        yield shape == null ? List.of() : wrapped(call, shape, input, depth);
      }
    };
  }

  private static List<List<Step>> wrapped(
      CommandReading call, Shape shape, String input, int depth) {
    List<String> args = call.args();
    List<String> options = args.subList(0, Arguments.firstOperand(args, shape.valued()));
    List<String> command = Arguments.from(args, options.size() + shape.operands());
    String name = call.name();
    if (name.equals("command") && options.stream().anyMatch(o -> o.matches("-p?[vV]p?"))) {
      return List.of();
    }
    if (name.equals("flock") && !command.isEmpty() && Arguments.isOption(command.get(0))) {
      return Step.ofScript(valueOf(command, "-c", "--command"), depth);
    }
    if (name.equals("watch")) {
      return Step.ofScript(String.join(" ", command), depth);
    }
    for (String option : name.equals("env") ? options : List.<String>of()) {
      if (option.startsWith("-S") || option.startsWith("--split-string")) {
        String joined = option.replaceFirst("-S|--split-string=?", "");
        return Step.ofScript("env " + joined + " " + String.join(" ", command), depth);
      }
    }
    int start = 0;
    while (start < command.size()
        && (isAssignment(command.get(start)) || command.get(start).equals("-"))) {
      start++;
    }
    return start == command.size()
        ? List.of()
        : List.of(List.of(Step.of(Arguments.from(command, start), start == 0, input, depth)));
  }

  private static List<List<Step>> findActions(List<String> args, int depth) {
    List<List<Step>> actions = new ArrayList<>();
    int start = -1;
    for (int i = 0; i <= args.size(); i++) {
      String arg = i < args.size() ? args.get(i) : ";";
      if (start < 0) {
        start = FIND_ACTIONS.contains(arg) ? i + 1 : -1;
      } else if (arg.equals(";") || arg.equals("+")) {
        actions.add(List.of(Step.of(args.subList(start, i), true, "", depth)));
        start = -1;
      }
    }
    return actions;
  }

  private static String valueOf(List<String> args, String shortName, String longName) {
    for (int i = 0; i < args.size(); i++) {
      String arg = args.get(i);
      if (arg.startsWith(longName + "=")) {
        return arg.substring(longName.length() + 1);
      }
      if ((arg.equals(shortName) || arg.equals(longName)) && i + 1 < args.size()) {
        return args.get(i + 1);
      }
    }
    return "";
  }

  /** Returns whether a word has the form {@code NAME=value} or {@code NAME+=value}. */
  static boolean isAssignment(String word) {
    int end = 0;
    while (end < word.length()
        && (Character.isLetterOrDigit(word.charAt(end)) || word.charAt(end) == '_')) {
      end++;
    }
    return end > 0
        && !Character.isDigit(word.charAt(0))
        && (word.startsWith("=", end) || word.startsWith("+=", end));
  }
}
