package dev.fence.spi;

import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * A process outside that runs a session's command line, and what it wants to be run in its place.
 *
 * @param stdio redirects that lead to its own streams
 * @param out its standard output, for what has to pass through this JVM. It is closed when the
 *     command's jobs have ended, and should be sooner if it is not needed.
 * @param err likewise its standard error
 */
public record Visitor(
    List<String> argv,
    String directory,
    Map<String, String> environment,
    Launch.Stdio stdio,
    OutputStream out,
    OutputStream err) {

  /**
   * A visitor's command.
   *
   * @param exitCode waits until it has ended and its output has been passed on
   */
  public record Started(Running running, IntSupplier exitCode) {}

  /** Leaves out the variables, which may hold secrets. */
  @Override
  public String toString() {
    return "Visitor" + argv;
  }
}
