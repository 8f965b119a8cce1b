package dev.fence.macos;

import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A command that has been started under {@code sandbox-exec}. */
final class SeatbeltCommand implements Running {
  private static final Set<String> FROM_TERMINAL = Set.of("INT", "QUIT", "TSTP", "CONT", "WINCH");

  private final Tools tools;
  private final Launcher launcher;
  private final Map<Integer, InetSocketAddress> exposed;
  private final Runnable catchUp;
  private final InputStream stdout;
  private final InputStream stderr;
  private final CompletableFuture<Exit> exit;
  private final CompletableFuture<Exit> jobsExit;

  SeatbeltCommand(
      Tools tools,
      Launcher launcher,
      UnaryOperator<Exit> explainer,
      Map<Integer, InetSocketAddress> exposed,
      boolean inSession,
      Runnable catchUp,
      Cleanup cleanup) {
    this.catchUp = catchUp;
    this.tools = tools;
    this.launcher = launcher;
    this.exposed = exposed;
    UnaryOperator<InputStream> outflow =
        pipe ->
            inSession
                ? new PolledOutflow(pipe, launcher.exit())
                : new Outflow(pipe, launcher.exit());
    stdout = outflow.apply(launcher.process().getInputStream());
    stderr = outflow.apply(launcher.process().getErrorStream());
    jobsExit =
        launcher
            .exit()
            .thenApply(explainer)
            .whenCompleteAsync((ended, never) -> cleanup.close(), Background::run);
    exit =
        launcher
            .exitBeforeJobs()
            .thenApply(explainer)
            .whenCompleteAsync((ended, never) -> catchUp.run(), Background::run)
            .applyToEither(jobsExit, ended -> ended);
  }

  @Override
  public OutputStream stdin() {
    return launcher.process().getOutputStream();
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public long pid() {
    return launcher.pid();
  }

  @Override
  public void signal(String name) {
    launcher.order((FROM_TERMINAL.contains(name) ? "signal-group " : "signal ") + name);
  }

  @Override
  public void terminate() {
    launcher.order("terminate");
  }

  @Override
  public void kill() {
    launcher.order("kill");
  }

  @Override
  public CompletableFuture<Exit> exit() {
    return exit;
  }

  @Override
  public CompletableFuture<Exit> jobsExit() {
    return jobsExit;
  }

  @Override
  public long written(int stream) {
    return (stream == 1 ? stdout : stderr) instanceof PolledOutflow pipe
        ? pipe.written()
        : Long.MAX_VALUE;
  }

  @Override
  public void awaitRefusals() {
    catchUp.run();
  }

  @Override
  public Map<Integer, InetSocketAddress> exposed() {
    return exposed;
  }

  @Override
  public boolean isListening(int port) {
    if (launcher.exitBeforeJobs().isDone() && !launcher.exit().isDone()) {
      // The jobs have lost their parent, and are known by its process group.
      return !Tools.output(tools.lsof(), "-nPta", "-g" + pid(), "-iTCP:" + port, "-sTCP:LISTEN")
          .isEmpty();
    }
    List<String> tree =
        ProcessHandle.of(pid()).filter(command -> !launcher.exit().isDone()).stream()
            .flatMap(command -> Stream.concat(Stream.of(command), command.descendants()))
            .map(process -> Long.toString(process.pid()))
            .toList();
    String pids = "-p" + String.join(",", tree);
    return !tree.isEmpty()
        && !Tools.output(tools.lsof(), "-nPta", pids, "-iTCP:" + port, "-sTCP:LISTEN").isEmpty();
  }

  @Override
  public void resize(Launch.TerminalSize size) {
    launcher.order("resize " + size.columns() + " " + size.rows());
  }
}
