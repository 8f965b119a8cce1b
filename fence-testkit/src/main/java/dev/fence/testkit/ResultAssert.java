package dev.fence.testkit;

import dev.fence.Change;
import dev.fence.Limit;
import dev.fence.Result;
import dev.fence.Violation;
import dev.fence.Violation.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractAssert;

/**
 * AssertJ assertions on a {@link Result}. A failure shows the exit code, the violations and the end
 * of the output.
 *
 * <pre>{@code
 * import static dev.fence.testkit.ResultAssert.assertThat;
 *
 * assertThat(sandbox.run("curl", "https://tracker.example")).wasDeniedHost("tracker.example");
 * }</pre>
 */
public final class ResultAssert extends AbstractAssert<ResultAssert, Result> {
  private static final int SHOWN_CHARACTERS = 4000;

  private ResultAssert(Result actual) {
    super(actual, ResultAssert.class);
  }

  /** Starts assertions on a result. It can be imported beside AssertJ's own {@code assertThat}. */
  public static ResultAssert assertThat(Result actual) {
    return new ResultAssert(actual);
  }

  /** Asserts this exit code. */
  public ResultAssert hasExitCode(int expected) {
    isNotNull();
    if (actual.exitCode() != expected) {
      throw failureWithActualExpected(
          actual.exitCode(), expected, "%s", report("exit code " + expected));
    }
    return this;
  }

  /** Asserts exit code 0. */
  public ResultAssert succeeded() {
    return hasExitCode(0);
  }

  /** Asserts an exit code other than 0. */
  public ResultAssert failed() {
    return check(result -> result.exitCode() != 0, "an exit code other than 0");
  }

  /** Asserts that this limit ended the command. */
  public ResultAssert wasEndedBy(Limit limit) {
    return check(
        result -> result.limit().equals(Optional.of(limit)), "an end by the " + limit + " limit");
  }

  /** Asserts that standard output contains this text. */
  public ResultAssert hasStdoutContaining(String text) {
    return check(result -> result.stdout().contains(text), "\"" + text + "\" in standard output");
  }

  /** Asserts that standard error contains this text. */
  public ResultAssert hasStderrContaining(String text) {
    return check(result -> result.stderr().contains(text), "\"" + text + "\" in standard error");
  }

  /** Asserts that nothing was refused, apart from {@linkplain Violation#harmless() noise}. */
  public ResultAssert hasNoViolations() {
    return check(
        result -> result.violations().stream().allMatch(Violation::harmless), "no violations");
  }

  /** Asserts that a lookup of this host, or a connection to any of its ports, was refused. */
  public ResultAssert wasDeniedHost(String host) {
    return denied(Kind.HOST, target -> isHost(target, host, "(:\\d+)?"), "host " + host);
  }

  /** Asserts that a connection to this port of this host was refused. */
  public ResultAssert wasDeniedHost(String host, int port) {
    return denied(
        Kind.HOST, target -> isHost(target, host, ":" + port), "host " + host + ":" + port);
  }

  /** Asserts that a connection to this port of the host's loopback was refused. */
  public ResultAssert wasDeniedLocalPort(int port) {
    return denied(Kind.PORT, target -> target.endsWith(":" + port), "local port " + port);
  }

  /** Asserts that a change to this path, or to something below it, was refused. */
  public ResultAssert wasDeniedWrite(Path path) {
    return denied(Kind.WRITE, target -> isWithin(target, path), "writing " + path);
  }

  /**
   * Asserts that reading this path, or something below it, was refused. Refused reads are reported
   * for certain only under {@link dev.fence.Sandbox.Builder#reportReads()}.
   */
  public ResultAssert wasDeniedRead(Path path) {
    return denied(Kind.READ, target -> isWithin(target, path), "reading " + path);
  }

  /**
   * Asserts that a command was refused whose line starts with these words, such as {@code git
   * push}. The program's folder may be left out.
   */
  public ResultAssert wasDeniedCommand(String words) {
    Predicate<String> starts = line -> (line + " ").startsWith(words + " ");
    return denied(
        Kind.COMMAND,
        line -> starts.test(line) || starts.test(line.replaceFirst("^\\S*/", "")),
        "the command " + words);
  }

  /**
   * Asserts that each of these paths, or something below it, was created, modified or deleted. A
   * relative path starts in the working directory. The sandbox must {@linkplain
   * dev.fence.Sandbox.Builder#trackChanges() track changes}.
   */
  public ResultAssert hasChanged(Path... paths) {
    if (paths.length == 0) {
      return checkChanges(changes -> !changes.isEmpty(), "a change");
    }
    for (Path path : paths) {
      checkChanges(
          changes -> changes.stream().anyMatch(change -> isAtOrBelow(change, path)),
          "a change of " + path);
    }
    return this;
  }

  /** Asserts as {@link #hasChanged(Path...)} does. */
  public ResultAssert hasChanged(String path, String... more) {
    return hasChanged(paths(path, more));
  }

  /**
   * Asserts {@link #hasChanged(Path...)}, and that nothing else changed. The folders on the way to
   * these paths may have been created or deleted.
   */
  public ResultAssert hasChangedOnly(Path... paths) {
    if (paths.length > 0) {
      hasChanged(paths);
    }
    Predicate<Change> expected =
        change -> Stream.of(paths).anyMatch(p -> isAtOrBelow(change, p) || leadsTo(change, p));
    return checkChanges(
        changes -> changes.stream().allMatch(expected), "changes only of " + List.of(paths));
  }

  /** Asserts as {@link #hasChangedOnly(Path...)} does. */
  public ResultAssert hasChangedOnly(String path, String... more) {
    return hasChangedOnly(paths(path, more));
  }

  /** Asserts that nothing in the tracked folders is other than it was. */
  public ResultAssert hasNoChanges() {
    return checkChanges(List::isEmpty, "no changes");
  }

  private static Path[] paths(String first, String[] more) {
    return Stream.concat(Stream.of(first), Stream.of(more)).map(Path::of).toArray(Path[]::new);
  }

  private static boolean isAtOrBelow(Change change, Path path) {
    return change.path().startsWith(asChanged(change, path));
  }

  private static boolean leadsTo(Change change, Path path) {
    return change.kind() != Change.Kind.MODIFIED
        && asChanged(change, path).startsWith(change.path());
  }

  /** Spells a path as changes do. Its last name stays, since a symlink can change too. */
  private static Path asChanged(Change change, Path path) {
    if (path.isAbsolute()) {
      Path normal = path.normalize();
      Path parent = normal.getParent();
      return parent == null ? normal : real(parent).resolve(normal.getFileName());
    }
    Path base = change.path();
    for (Path name : change.relativePath()) {
      base = name.toString().isEmpty() ? base : base.resolve("..");
    }
    return base.resolve(path).normalize();
  }

  private ResultAssert checkChanges(Predicate<List<Change>> holds, String expected) {
    isNotNull();
    List<Change> changes = actual.changes();
    if (!holds.test(changes)) {
      String lines = changes.stream().map(change -> change + "\n").collect(Collectors.joining());
      throw failure("%s", report(expected) + shown("the list of changes", lines));
    }
    return this;
  }

  private ResultAssert denied(Kind kind, Predicate<String> target, String what) {
    return check(
        result ->
            result.violations().stream().anyMatch(v -> v.kind() == kind && target.test(v.target())),
        "a denial of " + what);
  }

  private ResultAssert check(Predicate<Result> holds, String expected) {
    isNotNull();
    if (!holds.test(actual)) {
      throw failure("%s", report(expected));
    }
    return this;
  }

  private String report(String expected) {
    return "Expected "
        + expected
        + ", but the command had "
        + actual
        + (actual.violations().isEmpty() ? " and no violations" : "")
        + shown("standard output", actual.stdout())
        + shown("standard error", actual.stderr());
  }

  private static String shown(String name, String output) {
    if (output.isEmpty()) {
      return "\n" + name + ": empty";
    }
    int start = Math.max(0, output.length() - SHOWN_CHARACTERS);
    String heading = start > 0 ? "the end of " + name : name;
    return "\n" + heading + ":\n" + output.substring(start).indent(2).stripTrailing();
  }

  private static boolean isHost(String target, String host, String portPattern) {
    String bare = host.replaceAll("^\\[|[].]$", "");
    return target.matches("(?i)\\[?" + Pattern.quote(bare) + "]?" + portPattern);
  }

  private static boolean isWithin(String target, Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    return (target + "/").startsWith(absolute + "/")
        || (target + "/").startsWith(real(absolute) + "/");
  }

  /** Violations name paths after symlinks, and a refused path often does not exist. */
  private static Path real(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException absent) {
      Path parent = path.getParent();
      return parent == null ? path : real(parent).resolve(path.getFileName());
    }
  }
}
