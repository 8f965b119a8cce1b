package dev.fence;

import dev.fence.rules.Limits;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Listeners;
import dev.fence.text.Text;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command that runs in a sandbox. It has ended when its whole process tree has: whatever the
 * command leaves behind is killed. In a {@link Session} it has ended when its own process has, and
 * this object goes on standing for the jobs that it left. Thread-safe.
 */
public final class SandboxedProcess extends Process {
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final List<String> SIGNALS =
      List.of(
          "HUP", "INT", "QUIT", "KILL", "USR1", "USR2", "TERM", "CONT", "STOP", "TSTP", "WINCH");

  private final Running running;
  private final Result.Origin origin;
  private final ViolationLog log;
  private final Listeners listeners;
  private final CommandEvents events;
  private final CommandStreams plumbing;
  private final boolean hasTerminal;
  private final Object terminalTurn = new Object();
  private final @Nullable Duration ownTimeout;
  private final CompletableFuture<Void> ending = new CompletableFuture<>();
  private final AtomicReference<@Nullable Limit> limitHit = new AtomicReference<>();
  private final CompletableFuture<Duration> ended;

  SandboxedProcess(
      Running running,
      Invocation invocation,
      Result.Origin origin,
      ViolationLog log,
      Listeners listeners,
      CommandEvents events,
      long startNanos) {
    this.events = events;
    this.running = running;
    this.origin = origin;
    this.log = log;
    this.listeners = listeners;
    hasTerminal = invocation.parts().terminal != null;
    ended =
        running
            .exit()
            .thenApply(
                exit -> {
                  ending.complete(null);
                  Duration wallTime = Duration.ofNanos(System.nanoTime() - startNanos);
                  events.ended(origin.argv(), withLimit(exit), wallTime);
                  return wallTime;
                });
    Limits limits = origin.rules().limits();
    long outputLimit = limits.output();
    plumbing = new CommandStreams(running, invocation, outputLimit, () -> endBy(Limit.OUTPUT));
    plumbing.start();
    ownTimeout = invocation.parts().timeout;
    if (!invocation.parts().untimed) {
      startTimeout();
    }
  }

  Result.Origin origin() {
    return origin;
  }

  void startTimeout() {
    Stream.of(origin.rules().limits().timeout(), ownTimeout)
        .filter(timeout -> timeout != null && !timeout.isZero())
        .min(Comparator.naturalOrder())
        .ifPresent(timeout -> Background.run(() -> enforceTimeout(timeout)));
  }

  /** Runs a task once the tree is gone, and before anyone who waits for that goes on. */
  void beforeEnd(Runnable task) {
    var unused = ending.thenRun(task);
  }

  private void endBy(Limit limit) {
    limitHit.compareAndSet(null, limit);
    running.kill();
  }

  private void enforceTimeout(Duration timeout) {
    try {
      if (!endsWithin(timeout.toNanos())) {
        limitHit.compareAndSet(null, Limit.TIME);
        destroy();
        endsWithin(GRACE.toNanos());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      if (limitHit.get() != null || isAlive()) {
        running.kill();
      }
    }
  }

  private boolean endsWithin(long nanos) throws InterruptedException {
    try {
      ended.get(nanos, TimeUnit.NANOSECONDS);
      return true;
    } catch (TimeoutException stillRunning) {
      return false;
    } catch (ExecutionException e) {
      throw new IllegalStateException("A backend broke its promise not to fail here", e);
    }
  }

  Running running() {
    return running;
  }

  /** Kills the tree and waits for that, even if this thread is interrupted. */
  void killAndWait() {
    running.kill();
    ended.join();
    running.jobsExit().join();
  }

  /**
   * Waits for the command to end, and returns its result. It captures the output streams that have
   * not been asked for by now, and leaves the others to the caller. In a session, a later call adds
   * what the command's jobs have printed and been refused since, and their usage once they have all
   * ended.
   *
   * @throws SandboxException if this thread is interrupted, which kills the tree and keeps the
   *     interrupt flag set; or if a stream given for input or output failed
   */
  public Result result() {
    try {
      plumbing.out.captureUnlessAskedFor();
      plumbing.err.captureUnlessAskedFor();
      Duration wallTime = ended.get();
      if (limitHit.get() != null) {
        killAndWait();
      }
      Result.Output stdout = plumbing.out.await();
      Result.Output stderr = plumbing.err.await();
      listeners.catchUp();
      events.catchUp();
      plumbing.checkInput();
      Running.Exit own = withLimit(running.exit().join());
      Running.Exit all = running.jobsExit().getNow(own);
      Running.Exit exit =
          new Running.Exit(own.code(), own.limit(), all.cpuTime(), all.peakMemory());
      return new Result(origin, exit, wallTime, stdout, stderr, log.snapshot(), log.truncated());
    } catch (InterruptedException e) {
      killAndWait();
      Thread.currentThread().interrupt();
      throw new SandboxException(
          SandboxException.Reason.INTERRUPTED, "Interrupted, so the command was killed", e);
    } catch (ExecutionException e) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The command's output could not be written, so it was killed: " + e.getCause(),
          e.getCause());
    }
  }

  private Running.Exit withLimit(Running.Exit exit) {
    Limit limit = limitHit.get();
    return limit == null
        ? exit
        : new Running.Exit(exit.code(), limit, exit.cpuTime(), exit.peakMemory());
  }

  /**
   * Returns the id that the command's {@linkplain Event events} bear, unique within its sandbox.
   */
  public long commandId() {
    return origin.commandId();
  }

  /** Returns what has been refused so far, with repeats counted. */
  public List<Violation> violations() {
    running.awaitRefusals();
    return log.snapshot();
  }

  /**
   * Returns what has been refused so far, and forgets it. That makes room for more, so a command
   * that serves one job after another can be asked about each. What is drained is not in the
   * result, and a repeat of it counts as new.
   */
  public List<Violation> drainViolations() {
    running.awaitRefusals();
    return log.drain();
  }

  /**
   * Returns the host address that leads to an exposed port.
   *
   * @param port the port inside, as given to {@link Sandbox.Builder#exposePort(int)}
   */
  public InetSocketAddress hostAddress(int port) {
    return Ports.hostAddress(running.exposed(), port);
  }

  /**
   * Waits until the command listens on a TCP port. No connection is made to find out.
   *
   * @param port the port inside
   * @return false if the time ran out or the command ended first
   */
  public boolean awaitPort(int port, Duration timeout) throws InterruptedException {
    return Ports.await(() -> running.isListening(port), running.jobsExit()::isDone, timeout);
  }

  /**
   * Sends a signal to the command. {@code INT}, {@code QUIT}, {@code TSTP}, {@code CONT} and {@code
   * WINCH} go to its whole process group, as they do from a terminal.
   *
   * @param name one of those, or {@code HUP}, {@code TERM}, {@code KILL}, {@code STOP}, {@code
   *     USR1} or {@code USR2}
   */
  public void signal(String name) {
    if (!SIGNALS.contains(name)) {
      throw Text.invalid("signal", name, "use one of " + String.join(", ", SIGNALS));
    }
    running.signal(name);
  }

  /**
   * Runs a dialog with the user on the terminal that the command {@linkplain Command#inheritIO()
   * inherited}. Meanwhile the command gets no keys, and its output waits. A full-screen program
   * gets its screen back afterwards. Where the terminal is not relayed, as on macOS, this only runs
   * the dialog. Dialogs take turns.
   */
  public <T> T withTerminal(Supplier<T> dialog) {
    synchronized (terminalTurn) {
      running.lendTerminal(true);
      try {
        return dialog.get();
      } finally {
        running.lendTerminal(false);
      }
    }
  }

  /** Changes the size of the terminal that {@link Command#terminal} asked for. */
  public void resizeTerminal(int columns, int rows) {
    if (!hasTerminal) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "This command has no terminal to resize. Ask for one with Command.terminal.");
    }
    running.resize(Command.terminalSize(columns, rows));
  }

  /**
   * Sends TERM to the command and everything that it started. The streams stay open, so last words
   * can be read. Once the command has ended, the others have two seconds before they are killed.
   */
  @Override
  public void destroy() {
    running.terminate();
  }

  /** Kills the command and everything that it started. */
  @Override
  public SandboxedProcess destroyForcibly() {
    running.kill();
    return this;
  }

  @Override
  public boolean supportsNormalTermination() {
    return true;
  }

  @Override
  public OutputStream getOutputStream() {
    return running.stdin();
  }

  @Override
  public InputStream getInputStream() {
    return plumbing.out.forCaller();
  }

  @Override
  public InputStream getErrorStream() {
    return plumbing.err.forCaller();
  }

  @Override
  public int waitFor() throws InterruptedException {
    endsWithin(Long.MAX_VALUE);
    return exitValue();
  }

  @Override
  public boolean waitFor(long timeout, TimeUnit unit) throws InterruptedException {
    return endsWithin(unit.toNanos(timeout));
  }

  @Override
  public int exitValue() {
    if (isAlive()) {
      throw new IllegalThreadStateException("The command has not ended");
    }
    return running.exit().join().code();
  }

  @Override
  public boolean isAlive() {
    return !ended.isDone();
  }

  @Override
  public CompletableFuture<Process> onExit() {
    return ended.thenApplyAsync(wallTime -> this, Background::run);
  }

  /** Returns the command's process id as the host sees it, or -1 if it was refused. */
  @Override
  public long pid() {
    return running.pid();
  }

  /**
   * Returns a handle for the command.
   *
   * @throws UnsupportedOperationException if it had ended before this call
   */
  @Override
  public ProcessHandle toHandle() {
    return handle().orElseThrow(() -> new UnsupportedOperationException("The command has ended"));
  }

  @Override
  public Stream<ProcessHandle> children() {
    return handle().stream().flatMap(ProcessHandle::children);
  }

  @Override
  public Stream<ProcessHandle> descendants() {
    return handle().stream().flatMap(ProcessHandle::descendants);
  }

  private Optional<ProcessHandle> handle() {
    return isAlive() ? ProcessHandle.of(pid()) : Optional.empty();
  }

  @Override
  public String toString() {
    return "SandboxedProcess[pid=" + pid() + (isAlive() ? "" : ", exit=" + exitValue()) + "]";
  }
}
