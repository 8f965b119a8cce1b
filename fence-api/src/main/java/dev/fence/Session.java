package dev.fence;

import dev.fence.spi.OpenSession;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Many commands in one sandbox. They share temp space, loopback ports, Unix sockets and processes,
 * and the jobs that one leaves in the background live until the session is closed. Thread-safe.
 *
 * <pre>{@code
 * try (Session session = sandbox.openSession()) {
 *   session.run(Command.shell("npm run dev > /tmp/log 2>&1 &"));
 *   session.awaitPort(3000, Duration.ofSeconds(30));
 *   Result result = session.run("curl", "localhost:3000");
 * }
 * }</pre>
 *
 * <p>The limits on memory, processes, CPU and disk cover the whole session. Those on time and
 * output cover each command with its jobs.
 */
public final class Session implements AutoCloseable {
  private final CommandRunner runner;
  private final OpenSession shared;
  private final Consumer<Session> onClose;

  Session(CommandRunner runner, OpenSession shared, Consumer<Session> onClose) {
    this.runner = runner;
    this.shared = shared;
    this.onClose = onClose;
  }

  /** Runs a program with these arguments, with no shell, as {@link #run(Command)} does. */
  public Result run(String... argv) {
    return run(Command.of(argv));
  }

  /**
   * Runs a command as {@link Sandbox#run(Command)} does, and returns when its own process has
   * ended. Its background jobs live on, and what they print later is not in the result.
   */
  public Result run(Command command) {
    return runner.start(command, true).result();
  }

  /** Runs a command in the background as {@link Sandbox#runAsync} does. */
  public CompletableFuture<Result> runAsync(Command command) {
    return runner.runAsync(command);
  }

  /** Starts a command as {@link Sandbox#start(Command)} does. */
  public SandboxedProcess start(Command command) {
    return runner.start(command, false);
  }

  /** Starts the builder's command as {@link Sandbox#start(ProcessBuilder)} does. */
  public SandboxedProcess start(ProcessBuilder builder) {
    return runner.start(runner.setup(), Invocation.of(builder));
  }

  /**
   * Returns a command line that runs a program in this session, for libraries that start processes
   * themselves. While the session is open, any process of this user that is not in a sandbox can
   * run it, any number of times. It starts no JVM.
   *
   * <p>The program gets that process's streams, directory and environment, the last filtered by the
   * policy. Signals are passed in and the exit code out, and killing the process kills the
   * program's tree. Once the session is closed, the command line exits with 125 and runs nothing.
   *
   * @throws SandboxException on macOS, where this is not supported
   */
  public List<String> commandLine(List<String> argv) {
    List<String> checked = Command.of(argv).argv();
    runner.requireOpen();
    return Stream.concat(shared.commandLinePrefix(runner::start).stream(), checked.stream())
        .toList();
  }

  /** Replaces a builder's command with its {@link #commandLine}, and returns that builder. */
  public ProcessBuilder wrap(ProcessBuilder builder) {
    return builder.command(new ArrayList<>(commandLine(builder.command())));
  }

  /**
   * Adds rules to this session only. Rules about hosts and commands apply at once, also to running
   * jobs, and the others from the next command.
   *
   * <p>A grant cannot lift a deny. An {@code allowCommand} in it only ends the asking about a
   * command. A rule that would reopen a denied path or lift a built-in protection is left out, and
   * {@code policy().warnings()} says so.
   *
   * @throws SandboxException if this host cannot enforce the result, or if the policy would change
   *     what is fixed when a session opens, such as a limit. Nothing is granted then.
   */
  public void grant(Policy added) {
    runner.grant(added);
  }

  /** Marks the present moment, as {@link Sandbox#checkpoint()} does. */
  public Checkpoint checkpoint() {
    return runner.tracker().checkpoint();
  }

  /** Answers as {@link Sandbox#changesSince} does. */
  public List<Change> changesSince(Checkpoint checkpoint) {
    return runner.tracker().changesSince(checkpoint);
  }

  /**
   * Kills this session's commands and jobs, and then rolls back as {@link
   * Sandbox#rollback(Checkpoint)} does. The session stays open.
   */
  public void rollback(Checkpoint checkpoint) {
    runner.tracker().rollback(checkpoint, false);
  }

  /** Rolls back to when the session was opened, as {@link #rollback(Checkpoint)} does. */
  public void rollback() {
    rollback(runner.tracker().beginning());
  }

  /** Rolls back even where that destroys changes from outside. */
  public void forceRollback(Checkpoint checkpoint) {
    runner.tracker().rollback(checkpoint, true);
  }

  /** Rolls back to when the session was opened, even where that destroys changes from outside. */
  public void forceRollback() {
    forceRollback(runner.tracker().beginning());
  }

  /** Returns the sandbox's policy with the grants so far. */
  public Policy policy() {
    return runner.setup().policy;
  }

  /** Answers as {@link Sandbox#checkRead} does, with the grants so far. */
  public Decision checkRead(Path path) {
    return runner.setup().checkRead(path);
  }

  /** Answers as {@link Sandbox#checkWrite} does, with the grants so far. */
  public Decision checkWrite(Path path) {
    return runner.setup().checkWrite(path);
  }

  /** Answers as {@link Sandbox#checkHost(String)} does, with the grants so far. */
  public Decision checkHost(String host) {
    return runner.setup().checkHost(host, 0);
  }

  /** Answers as {@link Sandbox#checkHost(String, int)} does, with the grants so far. */
  public Decision checkHost(String host, int port) {
    return runner.setup().checkHost(host, Sandbox.Builder.checkedPort(port));
  }

  /** Answers as {@link Sandbox#checkCommand(String...)} does, with the grants so far. */
  public Decision checkCommand(String... command) {
    return checkCommand(Command.lineOrWords(command));
  }

  /** Answers as {@link Sandbox#checkCommand(Command)} does, with the grants so far. */
  public Decision checkCommand(Command command) {
    return runner.setup().checkCommand(command);
  }

  /**
   * Returns the host address that leads to an exposed port, for all commands of the session.
   *
   * @param port the port inside, as given to {@link Sandbox.Builder#exposePort(int)}
   */
  public InetSocketAddress hostAddress(int port) {
    return Ports.hostAddress(shared.exposed(), port);
  }

  /**
   * Waits until some process of the session listens on a TCP port.
   *
   * @return false if the time ran out or the session was closed first
   */
  public boolean awaitPort(int port, Duration timeout) throws InterruptedException {
    return Ports.await(() -> shared.isListening(port), runner::isClosed, timeout);
  }

  /** Kills every command and job, removes the temp files, and waits until all that is gone. */
  @Override
  public void close() {
    runner.close();
    shared.close();
    onClose.accept(this);
  }
}
