package dev.fence.rules.command;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One command of a script, and what its words say that it will start.
 *
 * @param plain whether it sets no variable and redirects to no file
 * @param inner the pipelines that it runs as a shell or a wrapper
 */
public record Step(
    List<String> words, boolean plain, List<CommandReading> calls, List<List<Step>> inner) {
  /** A script nests shells, substitutions or wrappers too deeply to be judged. */
  public static final class TooDeepException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_DEPTH = 40;

    private TooDeepException() {
      super("nested more than " + MAX_DEPTH + " deep");
    }

    static void check(int depth) {
      if (depth > MAX_DEPTH) {
        throw new TooDeepException();
      }
    }
  }

  /** Reads a program and its arguments. */
  public static Step of(List<String> argv) {
    return of(argv, true, "", 0);
  }

  static Step of(List<String> words, boolean plain, String input, int depth) {
    TooDeepException.check(depth);
    List<CommandReading> calls = CommandReading.readings(words);
    List<List<Step>> inner = List.of();
    for (int i = 0; i < calls.size() && inner.isEmpty(); i++) {
      inner = Wrappers.startedBy(calls.get(i), input, depth + 1);
    }
    return new Step(words, plain, calls, inner);
  }

  static List<List<Step>> ofScript(String script, int depth) {
    List<List<Step>> pipelines = new ArrayList<>();
    for (List<ShellParser.Simple> pipeline : ShellParser.parse(script, depth)) {
      List<Step> steps = new ArrayList<>();
      for (ShellParser.Simple simple : pipeline) {
        steps.add(of(simple.words, simple.plain, simple.input, depth));
      }
      pipelines.add(steps);
    }
    return pipelines;
  }

  /** Returns the readings of this command and of all that it starts. */
  Stream<CommandReading> withWrapped() {
    return Stream.concat(
        calls.stream(), inner.stream().flatMap(List::stream).flatMap(Step::withWrapped));
  }

  String line() {
    return String.join(" ", words);
  }
}
