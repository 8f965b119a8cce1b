package dev.fence.cli;

import java.util.List;
import java.util.ListIterator;
import org.jspecify.annotations.Nullable;

/**
 * Reads the commonest command lines, those that hooks write among them. For these, loading the
 * parser would be much of the start-up time.
 */
final class PlainArguments {
  private PlainArguments() {}

  /** Returns the run that the arguments ask for, or null if they need the parser. */
  static @Nullable RunCommand parse(List<String> args) {
    RunCommand run = new RunCommand(List.of());
    Program program = run.program;
    for (ListIterator<String> rest = args.listIterator(); rest.hasNext(); ) {
      String word = rest.next();
      if (word.equals("--") || !word.startsWith("-")) {
        program.argv.addAll(
            args.subList(rest.nextIndex() - (word.equals("--") ? 0 : 1), args.size()));
        return Parser.SUBCOMMANDS.contains(word) ? null : run;
      }
      boolean valued = rest.hasNext() && !args.get(rest.nextIndex()).startsWith("-");
      if (valued && word.equals("-c") && program.script == null) {
        program.script = rest.next();
      } else if (valued && word.equals("--shell") && program.shell == null) {
        program.shell = rest.next();
      } else if (!run.flags.source.take(word, rest)) {
        return null;
      }
    }
    return run;
  }
}
