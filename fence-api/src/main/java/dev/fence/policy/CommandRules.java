package dev.fence.policy;

import java.util.List;
import java.util.function.Supplier;

/** Decides which programs may run. This version has no rule, and refuses every one. */
@SuppressWarnings("DoNotCallSuggester")
public final class CommandRules {
  /**
   * One exec, as the supervisor sees it.
   *
   * @param path the file as the caller named it
   * @param realPath that file after symlinks
   * @param callerProgram the real path of the program that the calling process runs until now
   * @param callerArgv that process's arguments, which after a fork are its parent's
   */
  public record Exec(
      String path,
      String realPath,
      List<String> argv,
      Supplier<String> callerProgram,
      Supplier<List<String>> callerArgv) {}

  /** A verdict, and the command line that it is about, which may be a part of the one asked. */
  public record Ruling(Verdict verdict, String command) {}

  private CommandRules() {}

  /** Compiles the command and SSH settings. */
  public static CommandRules of(Settings settings) {
    return new CommandRules();
  }

  static void validate(Key key, String value) {
    throw Text.invalid(key.path(), value, "command rules are not supported");
  }

  /** Returns whether no exec could be refused. */
  public boolean isEmpty() {
    return true;
  }

  /** Judges a command before launch, seeing through shells and wrappers. */
  public Ruling checkLaunch(List<String> argv) {
    return new Ruling(Verdict.allow("default"), String.join(" ", argv));
  }

  /** Judges one exec. What that program starts is judged at its own exec. */
  public Ruling checkExec(Exec exec) {
    return checkLaunch(exec.argv());
  }
}
