package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.jvm.JavaProgram;
import dev.fence.rules.EnvironmentRules;
import dev.fence.rules.Limits;
import dev.fence.spi.Launch;
import dev.fence.text.Text;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A program to run, with its arguments and circumstances. Immutable: each method returns a changed
 * copy.
 *
 * <pre>{@code
 * Command.of("npm", "ci").directory(app).timeout(Duration.ofMinutes(5))
 * }</pre>
 */
public final class Command {
  private static final int MAX_KEPT_DESCRIPTORS = 64;
  private static final int DEFAULT_CAPTURE_LIMIT = 16 << 20;

  /** The fields of a command. Changed only before the command that holds them is made. */
  static final class Parts {
    List<String> argv = List.of();
    @Nullable Path directory;
    Map<String, String> environment = Map.of();
    @Nullable Duration timeout;
    @Nullable Supplier<InputStream> stdin;
    @Nullable OutputStream stdout;
    @Nullable OutputStream stderr;
    int captureLimit = DEFAULT_CAPTURE_LIMIT;
    int tailLimit;
    @Nullable Consumer<String> onStdoutLine;
    @Nullable Consumer<String> onStderrLine;
    boolean inheritIo;
    List<Integer> keptDescriptors = List.of();
    @Nullable JavaProgram java;

    /** Whether its timeout waits for {@link SandboxedProcess#startTimeout}. */
    boolean untimed;

    Launch.@Nullable TerminalSize terminal;
  }

  private final Parts parts;

  private Command(Parts parts) {
    this.parts = parts;
  }

  /**
   * Returns a command that runs a program directly, with no shell. A program with no slash in its
   * name is looked up on the command's {@code PATH}.
   */
  public static Command of(String... argv) {
    return of(List.of(argv));
  }

  /** Returns a command as {@link #of(String...)} does. */
  public static Command of(List<String> argv) {
    if (argv.isEmpty() || argv.get(0).isEmpty()) {
      throw Text.invalid("command", String.join(" ", argv), "name a program to run");
    }
    for (String argument : argv) {
      if (argument.indexOf('\0') >= 0) {
        throw Text.invalid("argument", argument, "remove the NUL character");
      }
    }
    Parts parts = new Parts();
    parts.argv = List.copyOf(argv);
    return new Command(parts);
  }

  /** Returns a command that runs a script with {@code /bin/sh -c}. */
  public static Command shell(String script) {
    return of("/bin/sh", "-c", script);
  }

  /**
   * Returns a command that runs a class's {@code main} method on this JVM's JDK, class path and
   * module path. The command can read those unless a rule denies them. It gets none of this JVM's
   * system properties or agents.
   *
   * @throws SandboxException if another JVM could not load the class
   */
  public static Command java(Class<?> mainClass, String... arguments) {
    return java(JavaProgram.of(mainClass, List.of(arguments)));
  }

  /**
   * Returns a command that runs a main class that this JVM never loads, as {@link #java(Class,
   * String...)} does.
   *
   * @param jars jars or folders of classes, searched after this JVM's class path. The command can
   *     read them whatever the policy hides.
   * @param mainClass a binary name, such as {@code com.example.Main}
   */
  public static Command java(List<Path> jars, String mainClass, String... arguments) {
    return java(JavaProgram.of(jars, mainClass, List.of(arguments)));
  }

  private static Command java(JavaProgram program) {
    return of(program.argv()).with(copy -> copy.java = program);
  }

  /** Reads one word as a shell command line, and several as a program and its arguments. */
  static Command lineOrWords(String... words) {
    return words.length == 1 ? shell(words[0]) : of(words);
  }

  /** Returns the program and its arguments. */
  public List<String> argv() {
    return parts.argv;
  }

  /** Runs in this directory. It grants nothing, and relative rules keep their meaning. */
  public Command directory(Path directory) {
    requireNonNull(directory);
    return with(copy -> copy.directory = directory);
  }

  /** Sets a variable, whatever the policy's environment rules say. */
  public Command environment(String name, String value) {
    EnvironmentRules.validate(name, value);
    Map<String, String> environment = new LinkedHashMap<>(parts.environment);
    environment.put(name, value);
    return with(copy -> copy.environment = environment);
  }

  /**
   * Ends the command after this long: TERM, two seconds of grace, then KILL for the whole tree. If
   * the policy has a timeout too, the shorter holds.
   */
  public Command timeout(Duration timeout) {
    Duration checked = Limits.duration(Limits.format(timeout));
    return with(copy -> copy.timeout = checked);
  }

  /** Gives this text, as UTF-8, as standard input. */
  public Command stdin(String text) {
    return stdin(text.getBytes(UTF_8));
  }

  /** Gives these bytes as standard input. */
  public Command stdin(byte[] bytes) {
    byte[] kept = bytes.clone();
    return with(copy -> copy.stdin = () -> new ByteArrayInputStream(kept));
  }

  /** Copies this stream to standard input. The stream is not closed. */
  public Command stdin(InputStream stream) {
    requireNonNull(stream);
    return with(copy -> copy.stdin = () -> stream);
  }

  /** Copies standard output to a stream as it comes, instead of capturing it. It is not closed. */
  public Command stdout(OutputStream stream) {
    requireNonNull(stream);
    return with(copy -> copy.stdout = stream);
  }

  /** Copies standard error to a stream as it comes, instead of capturing it. It is not closed. */
  public Command stderr(OutputStream stream) {
    requireNonNull(stream);
    return with(copy -> copy.stderr = stream);
  }

  /**
   * Keeps at most this many bytes of each captured stream, 16 MiB unless set. The rest is dropped,
   * and the command goes on.
   */
  public Command captureLimit(int bytes) {
    return keepHeadAndTail(bytes, 0);
  }

  /** Keeps the last bytes of each captured stream, instead of the first. */
  public Command keepTail(int bytes) {
    return keepHeadAndTail(0, bytes);
  }

  /**
   * Keeps the first and the last bytes of each captured stream. If some are dropped between the
   * two, a line such as {@code [... 5120 bytes omitted ...]} stands in their place, and no UTF-8
   * character is cut in half.
   */
  public Command keepHeadAndTail(int headBytes, int tailBytes) {
    int least = Math.min(headBytes, tailBytes);
    if (least < 0) {
      throw Text.invalid("capture limit", Integer.toString(least), "give zero or more bytes");
    }
    return with(
        copy -> {
          copy.captureLimit = headBytes;
          copy.tailLimit = tailBytes;
        });
  }

  /**
   * Gives each line of standard output to a listener as it comes, as UTF-8 and without its end. The
   * output is captured or copied all the same. The command waits for a slow listener, and is killed
   * if it throws. A line of more than 1 MiB comes in pieces.
   */
  public Command onStdoutLine(Consumer<String> listener) {
    requireNonNull(listener);
    return with(copy -> copy.onStdoutLine = listener);
  }

  /** Does the same for standard error, on another thread than for standard output. */
  public Command onStderrLine(Consumer<String> listener) {
    requireNonNull(listener);
    return with(copy -> copy.onStderrLine = listener);
  }

  /** Uses this JVM's own standard streams, for those that are not given otherwise. */
  public Command inheritIO() {
    return with(copy -> copy.inheritIo = true);
  }

  /**
   * Passes open descriptors of this JVM on, under the same numbers. The command can use them
   * whatever the policy says about their files. A folder is refused at launch. Only on Linux.
   */
  public Command keepDescriptors(int... numbers) {
    Set<Integer> kept = new TreeSet<>(parts.keptDescriptors);
    for (int number : numbers) {
      if (number < 3) {
        throw Text.invalid(
            "descriptor", "" + number, "give 3 or more; the streams are always passed");
      }
      kept.add(number);
    }
    if (kept.size() > MAX_KEPT_DESCRIPTORS) {
      throw Text.invalid(
          "number of descriptors", "" + kept.size(), "keep at most " + MAX_KEPT_DESCRIPTORS);
    }
    return with(copy -> copy.keptDescriptors = List.copyOf(kept));
  }

  /**
   * Runs on a new pseudo-terminal. Standard input is its keyboard, and standard output its screen,
   * which shows standard error too.
   *
   * @see SandboxedProcess#resizeTerminal
   */
  public Command terminal(int columns, int rows) {
    Launch.TerminalSize size = terminalSize(columns, rows);
    return with(copy -> copy.terminal = size);
  }

  static Launch.TerminalSize terminalSize(int columns, int rows) {
    if (Math.min(columns, rows) < 1 || Math.max(columns, rows) > 0xffff) {
      throw Text.invalid("terminal size", columns + "x" + rows, "give numbers from 1 to 65535");
    }
    return new Launch.TerminalSize(columns, rows);
  }

  /** Returns this command with its final command line, which needs no more preparation. */
  Command withArgv(List<String> argv) {
    return with(
        copy -> {
          copy.argv = List.copyOf(argv);
          copy.java = null;
        });
  }

  Command untimed() {
    return with(copy -> copy.untimed = true);
  }

  Parts parts() {
    return parts;
  }

  private Command with(Consumer<Parts> change) {
    Parts copy = new Parts();
    copy.argv = parts.argv;
    copy.directory = parts.directory;
    copy.environment = parts.environment;
    copy.timeout = parts.timeout;
    copy.stdin = parts.stdin;
    copy.stdout = parts.stdout;
    copy.stderr = parts.stderr;
    copy.captureLimit = parts.captureLimit;
    copy.tailLimit = parts.tailLimit;
    copy.onStdoutLine = parts.onStdoutLine;
    copy.onStderrLine = parts.onStderrLine;
    copy.inheritIo = parts.inheritIo;
    copy.keptDescriptors = parts.keptDescriptors;
    copy.java = parts.java;
    copy.untimed = parts.untimed;
    copy.terminal = parts.terminal;
    change.accept(copy);
    return new Command(copy);
  }

  /** Returns the command line, for people. */
  @Override
  public String toString() {
    return Text.printable(String.join(" ", parts.argv));
  }
}
