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
    Consumer<Refusal> refusals) {

  /** Where the standard streams lead. */
  public record Stdio(
      ProcessBuilder.Redirect input,
      ProcessBuilder.Redirect output,
      ProcessBuilder.Redirect error,
      boolean mergeError) {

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
