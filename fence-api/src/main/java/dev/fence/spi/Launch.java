package dev.fence.spi;

import dev.fence.rules.Rules;
import dev.fence.text.PathText;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One command to start. Paths, arguments and variables are {@link PathText}.
 *
 * @param program the absolute path of the file to execute, which exists
 * @param directory the real path of the working directory, which exists
 * @param environment the filtered variables; a backend adds {@code TMPDIR} and the proxy variables
 *     where they are absent
 * @param terminal the pseudo-terminal asked for, if any
 * @param exposed the ports to make reachable from the host
 * @param network what carries the command's connections, to be closed by the backend
 * @param refusals takes each refusal, from any thread, and never blocks
 * @param execs to be asked about each exec that the backend sees; null if none could matter
 * @param observers to be told of the changes to files that the backend sees
 */
public record Launch(
    Rules rules,
    String program,
    List<String> argv,
    String directory,
    Map<String, String> environment,
    Stdio stdio,
    @Nullable TerminalSize terminal,
    List<ExposedPort> exposed,
    Egress network,
    Consumer<Refusal> refusals,
    @Nullable ExecJudge execs,
    List<ChangeObserver> observers) {

  /** Returns the rules by which acts are judged, which in an audit are stricter than those held. */
  public Rules judgedBy() {
    Rules audited = network.audited();
    return audited != null ? audited : rules;
  }

  /**
   * The streams of a {@link Visitor}, as descriptors of this JVM.
   *
   * @param terminal whether they are a terminal that has the visitor in its foreground
   */
  public record Inherited(int input, int output, int error, boolean terminal) {}

  /**
   * Where the standard streams lead.
   *
   * @param inherited what {@code INHERIT} stands for, or null for this JVM's own streams
   * @param kept the further descriptors of this JVM that the command gets, under the same numbers
   */
  public record Stdio(
      ProcessBuilder.Redirect input,
      ProcessBuilder.Redirect output,
      ProcessBuilder.Redirect error,
      boolean mergeError,
      @Nullable Inherited inherited,
      List<Integer> kept) {

    /** Takes redirects that inherit from this JVM, if they inherit. */
    public Stdio(
        ProcessBuilder.Redirect input,
        ProcessBuilder.Redirect output,
        ProcessBuilder.Redirect error,
        boolean mergeError) {
      this(input, output, error, mergeError, null, List.of());
    }

    /** Sets these redirects on a builder, and returns it. */
    public ProcessBuilder applyTo(ProcessBuilder builder) {
      return builder
          .redirectInput(input)
          .redirectOutput(output)
          .redirectError(error)
          .redirectErrorStream(mergeError);
    }
  }

  /** The size of a terminal, in characters. */
  public record TerminalSize(int columns, int rows) {}

  /** A port inside, and the host address that leads to it. Host port 0 stands for any free one. */
  public record ExposedPort(int port, InetSocketAddress host) {}
}
