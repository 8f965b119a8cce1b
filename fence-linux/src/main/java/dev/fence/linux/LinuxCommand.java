package dev.fence.linux;

import static java.util.Objects.requireNonNull;

import dev.fence.SandboxException;
import dev.fence.Violation;
import dev.fence.linux.follow.HostFollower;
import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.launcher.Control;
import dev.fence.linux.launcher.KeptDescriptors;
import dev.fence.linux.launcher.LaunchFailure;
import dev.fence.linux.launcher.LaunchPlan;
import dev.fence.linux.launcher.LauncherProcess;
import dev.fence.linux.limits.Limiter;
import dev.fence.linux.network.Network;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.plan.Trap;
import dev.fence.linux.process.ProcessTree;
import dev.fence.linux.supervisor.Possessions;
import dev.fence.linux.supervisor.Supervisor;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.Launch;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import dev.fence.text.Text;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One command, from launch to clean-up. One thread serves its launcher, calls and listeners. */
final class LinuxCommand implements Running {
  private static final Log LOG = Log.of(LinuxCommand.class);
  private static final Set<String> TO_GROUP = Set.of("INT", "QUIT", "TSTP", "CONT", "WINCH");
  private static final long START_SECONDS = 60;

  private final Launch launch;
  private final Cleanup cleanup;
  private final EventLoop loop;
  private final ProcessTree members;
  private final Limiter limiter;
  private final @Nullable SessionLimits sessionLimits;
  private final Possessions possessions;
  private final Network network;
  private final Supervisor.Subject subject;
  private final BrokerPlan broker;
  private final LauncherProcess process;
  private final Control control;
  private final CompletableFuture<Boolean> started = new CompletableFuture<>();
  private final CompletableFuture<Exit> exit = new CompletableFuture<>();
  private final CompletableFuture<Exit> jobsExit = new CompletableFuture<>();
  private final AtomicBoolean killed = new AtomicBoolean();
  private volatile int pid;
  private volatile CompletableFuture<Boolean> terminalLent = new CompletableFuture<>();

  // These belong to the serving thread.
  private @Nullable HostFollower follower;
  private int root = -1;
  private int brokerChannel = -1;
  private @Nullable Supervisor supervisor;
  private int wrapperLog = -1;
  private int terminal = -1;
  private boolean connected = true;
  private @Nullable Exit reported;
  private @Nullable SandboxException failure;

  /** Makes a command, with the clean-up that is to follow it, and waits until it has started. */
  static LinuxCommand start(Function<Cleanup, LinuxCommand> maker) {
    Cleanup cleanup = new Cleanup();
    LinuxCommand command;
    try {
      command = maker.apply(cleanup);
      Background.run(command::serve);
    } catch (RuntimeException | Error e) {
      cleanup.close();
      if (e instanceof Errno) {
        throw new SandboxException(
            SandboxException.Reason.FAILED, "Cannot start the command: " + e.getMessage(), e);
      }
      throw e;
    }
    command.awaitStart();
    return command;
  }

  LinuxCommand(
      Launch launch,
      HostCapabilities host,
      String backend,
      LinuxSession.@Nullable Share share,
      Cleanup cleanup) {
    this.launch = launch;
    this.cleanup = cleanup;
    members = share == null ? new ProcessTree(Entropy.next()) : share.members();
    cleanup.add(() -> members.leaveSession(Duration.ZERO));
    KeptDescriptors kept = new KeptDescriptors(launch.stdio().kept());
    loop = cleanup.add(new EventLoop());
    Planner planner;
    String tempFolder;
    if (share == null) {
      planner = new Planner(launch, host, backend);
      tempFolder = planner.needsTempFolder() ? TempFolders.createUntil(cleanup) : null;
      possessions = cleanup.add(new Possessions(TempFolders::remove));
      sessionLimits = null;
      limiter = cleanup.add(new Limiter(launch.rules(), members, this::kill, launch.refusals()));
      network =
          cleanup.add(new Network(launch, host, planner.traps, members, loop, this::requestSocket));
      network.open();
    } else {
      planner = share.planner();
      tempFolder = share.tempFolder();
      possessions = share.possessions();
      sessionLimits = share.limits();
      limiter = sessionLimits.limiter;
      network =
          cleanup.add(new Network(share.network(), launch, members, loop, this::requestSocket));
    }
    if (network.answersFromElsewhere()) {
      planner.traps.add(Trap.SENDERS);
    }
    subject =
        new Supervisor.Subject(
            launch,
            host,
            planner.boundary,
            planner.traps,
            tempFolder,
            members,
            Stream.concat(launch.observers().stream(), limiter.observers().stream()).toList(),
            other -> start(own -> new LinuxCommand(other, host, backend, null, own)));
    broker = new BrokerPlan(subject);
    process =
        cleanup.add(new LauncherProcess(launch.stdio(), share == null ? null : share.parent()));
    control = process.control;
    if (share == null && !host.namespaces()) {
      cleanup.add(members).keepInSight(process.pid);
    }
    // The rest of the planning overlaps with the launcher's own start.
    LaunchPlan plan =
        planner.plan(process.pid, members.mark(), tempFolder, limiter, network, broker);
    kept.announceIn(plan);
    process.send(plan);
    kept.send(control);
  }

  private void awaitStart() {
    boolean interrupted = false;
    try {
      if (started.get(START_SECONDS, TimeUnit.SECONDS)) {
        return;
      }
    } catch (InterruptedException e) {
      interrupted = true;
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn("The launcher did not report a start", e);
    }
    kill();
    jobsExit.join();

    if (interrupted) {
      Thread.currentThread().interrupt();
      throw new SandboxException(
          SandboxException.Reason.INTERRUPTED, "Interrupted, so the command was killed");
    }
    throw failure != null
        ? failure
        : new SandboxException(SandboxException.Reason.FAILED, "The command did not start");
  }

  private void serve() {
    Exit result = new Exit(128 + Proc.SIGKILL, null, Duration.ZERO, 0);
    try {
      loop.watch(control.fd(), events -> onMessage(control.receive()));
      watchWrapper();
      while (connected && reported == null) {
        turn();
      }
      if (reported == null) {
        killSurvivors();
      } else if (follower != null && !killed.get()) {
        follower.reportMissed(reported.code());
      }
      result = explain(reported != null ? reported : result);
      members.leaveSession(result.cpuTime());
    } finally {
      cleanup.close();
      // A limit can end a command before its start has been heard of.
      started.complete(failure == null && result.limit() != null);
      exit.complete(result);
      jobsExit.complete(result);
    }
  }

  private Exit explain(Exit ended) {
    return sessionLimits == null ? limiter.explain(ended) : sessionLimits.explain(ended);
  }

  private void turn() {
    try {
      loop.turn();
    } catch (RuntimeException | Error e) {
      // Whoever waits for what failed here might wait forever.
      LOG.warn("Serving a command failed", e);
      blame(e);
      Verdict verdict = Verdict.forbid("the supervisor's failure", "the command was killed: " + e);
      launch.refusals().accept(Refusal.of(Violation.Kind.FAILURE, "serve", "the command", verdict));
      kill();
      if (!started.isDone()) {
        killLauncher(); // It waits for an exec that nobody may answer, and so hears no hang-up.
      }
    }
  }

  /** Notes our own failure as the cause, should the command not start. */
  private void blame(@Nullable Throwable cause) {
    if (failure == null && cause instanceof Errno) {
      failure =
          new SandboxException(
              SandboxException.Reason.FAILED,
              "Cannot start the command: " + cause.getMessage(),
              cause);
    }
  }

  /** Whoever kills the process that this JVM started means the command. */
  private void watchWrapper() {
    int handle = process.endHandle();
    if (handle >= 0) {
      loop.watch(handle, events -> onWrapperEnd(handle));
    }
  }

  private void onWrapperEnd(int handle) {
    if (EventLoop.poll(new int[] {control.fd()}, 0)[0] != 0) {
      return; // A quick command may have ended well before its messages were read.
    }
    loop.unwatch(handle);
    if (!subject.host().namespaces()) {
      // The command may hold the connection open, as it waits in its exec for the dead broker.
      connected = false;
      return;
    }
    kill();
    if (root < 0) {
      process.kill(); // Killed early, bwrap leaves a child that waits for it forever.
    }
  }

  /** The launcher has died without a word. A PID namespace ends with it, but nothing else does. */
  private void killSurvivors() {
    if (!subject.host().namespaces() || sessionLimits != null) {
      members.killMarked();
    }
    if (failure == null && !started.isDone()) {
      String log = wrapperLog < 0 ? "" : Fs.read(Fs.pathOf(wrapperLog)).strip();
      failure =
          new SandboxException(
              SandboxException.Reason.FAILED,
              "The sandbox could not be set up: "
                  + (log.isEmpty() ? "its launcher was killed" : Text.printable(log)));
    }
  }

  private void onMessage(Control.@Nullable Message message) {
    if (message == null) {
      connected = false;
      return;
    }
    switch (message.type()) {
      case WRAPPER_LOG -> wrapperLog = Sys.closeWith(cleanup, message.fd());
      case PROXY_SOCKET -> network.adoptProxySocket(message.attached());
      case DNS_SOCKET -> network.adoptDnsSocket(message.attached());
      case SOCKET -> network.supplySocket(message.fd());
      case ROOT -> {
        members.launchedBy(message.sender());
        root = Sys.closeWith(cleanup, message.attached());
      }
      case STOPPED -> new JobControl(loop, control).suspend();
      case TERMINAL -> terminal = message.a();
      case BROKER -> brokerChannel = Sys.closeWith(cleanup, message.attached());
      case COMMAND -> onCommand(message);
      case STARTED -> {
        if (failure != null || !killed.get()) {
          started.complete(failure == null);
        }
      }
      case FAILED -> {
        blame(supervisor == null ? null : supervisor.lastFailure());
        failure =
            failure != null
                ? failure
                : new LaunchFailure(launch, message.text(), message.a()).toException();
      }
      case LEND_TERMINAL -> terminalLent.complete(true);
      case JOBS_REMAIN -> exit.complete(explain(exitIn(message)));
      case EXITED -> reported = exitIn(message);
      default -> throw new IllegalStateException("The launcher sent " + message.type());
    }
  }

  private static Exit exitIn(Control.Message message) {
    return new Exit(message.a(), null, Duration.ofNanos(message.b() * 1000), message.c());
  }

  private void onCommand(Control.Message message) {
    pid = message.sender();
    if (!subject.traps().isEmpty()) {
      int listener = Sys.closeWith(cleanup, message.attached());
      supervisor =
          cleanup.add(
              new Supervisor(
                  subject,
                  loop,
                  network,
                  possessions,
                  new Supervisor.Handles(listener, brokerChannel, root, terminal)));
    }
    if (HostFollower.isNeeded(launch.rules().files())) {
      follower =
          cleanup.add(
              new HostFollower(
                  launch,
                  subject.host(),
                  subject.boundary(),
                  subject.traps(),
                  files -> loop.post(() -> rulesChanged(files)),
                  this::kill));
      follower.start(loop, root, members.launcher());
    }
    if (sessionLimits != null) {
      return;
    }
    cleanup.add(limiter::stopWatching);
    limiter.watch(
        Fs.pathOf(root),
        FileRules.TEMP_ROOTS.stream().filter(subject.boundary()::isPrivate).toList());
  }

  /** Has calls judged by rules that were resolved anew. It belongs to the serving thread. */
  private void rulesChanged(FileRules files) {
    if (supervisor != null) {
      supervisor.judgeBy(files);
      broker.replaceRules(files, control);
    }
  }

  private void requestSocket(int family) {
    if (!control.send(Control.Type.SOCKET, family, 0)) {
      network.supplySocket(-1);
    }
  }

  @Override
  public OutputStream stdin() {
    return process.stdin;
  }

  @Override
  public InputStream stdout() {
    return process.stdout;
  }

  @Override
  public InputStream stderr() {
    return process.stderr;
  }

  @Override
  public long pid() {
    return pid;
  }

  @Override
  public void signal(String name) {
    // The command leads an orphaned group, for which the kernel drops a TSTP.
    int number = name.equals("TSTP") ? Proc.SIGSTOP : requireNonNull(Proc.SIGNALS.get(name));
    control.send(Control.Type.SIGNAL, number, TO_GROUP.contains(name) ? 1 : 0);
  }

  @Override
  public void terminate() {
    network.redirector().hurry();
    control.send(Control.Type.TERMINATE, 0, 0);
  }

  @Override
  public void kill() {
    network.redirector().hurry();
    if (killed.compareAndSet(false, true)) {
      control.hangUp();
      loop.post(() -> loop.after(LauncherProcess.PATIENCE_MILLIS, this::killLauncher));
    }
  }

  /** The open connection shows that the launcher lives, so its id is still its own. */
  private void killLauncher() {
    Proc.signal(members.launcher(), Proc.SIGKILL);
    process.kill();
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
    return process.written(stream);
  }

  @Override
  public Map<Integer, InetSocketAddress> exposed() {
    return network.exposedAddresses();
  }

  @Override
  public boolean isListening(int port) {
    return !jobsExit.isDone() && network.isListening(port);
  }

  @Override
  public void lendTerminal(boolean lend) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    terminalLent = done;
    if (control.send(Control.Type.LEND_TERMINAL, lend ? 1 : 0, 0)) {
      CompletableFuture.anyOf(done, jobsExit).join();
    }
  }

  @Override
  public void resize(Launch.TerminalSize size) {
    control.send(Control.Type.RESIZE, size.columns(), size.rows());
  }
}
