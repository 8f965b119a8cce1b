package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An option of one command. In a list it reads {@code fence learn: -o --output VALUE}. */
record Flag(String command, List<String> names, boolean takesValue) {
  private static final String VALUE = " VALUE";
  private static final Pattern COMPLETION =
      Pattern.compile(
          "complete -c fence -n (?:__fish_use_subcommand|'__fish_seen_subcommand_from( [^']+)')"
              + "((?: -[sl] \\S+)+)( -[rx])?");

  /** Returns the flags of this build, from the completion script that its parser generates. */
  static List<Flag> current() throws IOException {
    ProgramRun completion = ProgramRun.fence(Path.of("."), List.of("completion", "fish"));
    assertThat(completion.exitCode()).as(completion.output()).isZero();
    return completion
        .output()
        .lines()
        .map(COMPLETION::matcher)
        .filter(Matcher::lookingAt)
        .map(Flag::fromCompletion)
        .toList();
  }

  private static Flag fromCompletion(Matcher line) {
    String names = line.group(2).replace(" -s ", " -").replace(" -l ", " --").strip();
    String command = line.group(1) == null ? "fence" : "fence" + line.group(1);
    return new Flag(command, List.of(names.split(" ")), line.group(3) != null);
  }

  static Flag parse(String line) {
    String[] parts = line.replace(VALUE, "").split(": ", 2);
    return new Flag(parts[0], List.of(parts[1].split(" ")), line.endsWith(VALUE));
  }

  /** Returns whether this flag can be used in every way that the older one could. */
  boolean covers(Flag older) {
    return command.equals(older.command)
        && names.containsAll(older.names)
        && takesValue == older.takesValue;
  }

  @Override
  public String toString() {
    return command + ": " + String.join(" ", names) + (takesValue ? VALUE : "");
  }
}
