package dev.fence.macos;

import dev.fence.SandboxException;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.Running;
import dev.fence.spi.Visitor;
import dev.fence.task.Cleanup;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A session as far as Seatbelt allows one. Each command has a profile of its own. They have the
 * temp folder, the limits and the exposed ports in common, and their jobs live on.
 */
final class SeatbeltSession implements OpenSession {
  /**
   * What the commands have in common.
   *
   * @param proxy the ports of a proxy for all of them, or none if each is to start its own
   * @param hostListeners the ports that were in use before any job could listen
   */
  record Shared(
      CommandFolder folder,
      Map<Integer, InetSocketAddress> exposed,
      List<Integer> proxy,
      Optional<List<Integer>> hostListeners,
      MeasuredLimits limits) {}

  private final Shared shared;
  private final BiFunction<Launch, Shared, Running> starter;
  private final Cleanup cleanup;
  private final Set<Running> commands = ConcurrentHashMap.newKeySet();
  private boolean closed;

  /** Takes over the clean-up of what is shared. */
  SeatbeltSession(Shared shared, BiFunction<Launch, Shared, Running> starter, Cleanup cleanup)
      throws IOException {
    this.shared = shared;
    this.starter = starter;
    this.cleanup = cleanup;
    // A launcher removes its folders when the JVM dies, so the session's get one of their own.
    Launcher keeper =
        Launcher.start(
            new Launcher.Plan(
                List.of("/bin/sleep", "2000000000"), "/", Map.of(), true, null, 0, false),
            new Launch.Stdio(
                Redirect.from(new File("/dev/null")), Redirect.DISCARD, Redirect.DISCARD, false),
            shared.folder);
    cleanup.add(
        () -> {
          keeper.order("kill");
          keeper.exit().join();
        });
  }

  @Override
  public synchronized Running start(Launch launch) {
    if (closed) {
      throw new SandboxException(
          SandboxException.Reason.FAILED, "The session has ended. Open a new one.");
    }
    Running command = starter.apply(launch, shared);
    commands.add(command);
    var unused = command.jobsExit().thenRun(() -> commands.remove(command));
    return command;
  }

  @Override
  public String reach(String path) {
    return path;
  }

  @Override
  public List<String> commandLinePrefix(Function<Visitor, Visitor.Started> visitors) {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED,
        "The seatbelt backend has no command line for a session. Use Session.start, or put the fence command before the program.");
  }

  @Override
  public Map<Integer, InetSocketAddress> exposed() {
    return shared.exposed;
  }

  @Override
  public boolean isListening(int port) {
    return commands.stream().anyMatch(command -> command.isListening(port));
  }

  @Override
  public synchronized void close() {
    closed = true;
    commands.forEach(Running::kill);
    commands.forEach(command -> command.jobsExit().join());
    cleanup.close();
  }
}
