package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.jvm.JavaProgram;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.spi.ChangeObserver;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import dev.fence.spi.Visitor;
import dev.fence.task.Background;
import dev.fence.task.Listeners;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Starts the commands of a sandbox or of a session, and ends them when that is closed. */
final class CommandRunner {
  /** What a sandbox has in common with its sessions. */
  private record Audience(Listeners listeners, @Nullable EventQueue events, AtomicLong lastId) {}

  private final Audience audience;
  private final Set<SandboxedProcess> live = ConcurrentHashMap.newKeySet();
  private final @Nullable ChangeTracker tracker;
  private volatile LaunchFactory setup;
  private volatile @Nullable OpenSession session;
  private volatile boolean closed;

  CommandRunner(LaunchFactory setup) {
    this(
        setup,
        new Audience(
            new Listeners(),
            setup.options.onEvent().isEmpty() ? null : new EventQueue(setup.options.onEvent()),
            new AtomicLong()),
        false);
  }

  private CommandRunner(LaunchFactory setup, Audience audience, boolean forSession) {
    this.setup = setup;
    this.audience = audience;
    ChangeTracker shared = setup.options.tracker();
    tracker = shared != null && forSession ? shared.forSession(this::stopJobs) : shared;
  }

  LaunchFactory setup() {
    return setup;
  }

  ChangeTracker tracker() {
    if (tracker == null) {
      throw ChangeTracker.notTracked();
    }
    requireOpen();
    return tracker;
  }

  Session openSession(Consumer<Session> onClose) {
    requireOpen();
    CommandRunner runner = new CommandRunner(setup, audience, true);
    // What the backend cannot trace to a command is reported with the id 0.
    CommandEvents events = new CommandEvents(0, audience.events);
    Invocation nothing = Invocation.of(Command.shell(""), true);
    OpenSession opened =
        setup.backend.open(
            setup.launch(
                nothing,
                runner.hooks(events, runner.newLog(List.of("session"), events), null, null),
                UnaryOperator.identity()));
    runner.session = opened;
    return new Session(runner, opened, onClose);
  }

  synchronized void grant(Policy added) {
    requireOpen();
    LaunchFactory widened = Grants.add(setup, added);
    var unused = widened.enforcement();
    setup = widened;
  }

  SandboxedProcess start(Command command, boolean capture) {
    JavaProgram program = command.parts().java;
    if (program == null) {
      return start(setup, Invocation.of(command, capture));
    }
    // A JVM has read its argument file long before it ends, but gives no sign of that.
    JavaLaunch java = new JavaLaunch(setup, command, program, null);
    try {
      SandboxedProcess process = start(java.factory, Invocation.of(java.command, capture));
      process.beforeEnd(java::close);
      return process;
    } catch (RuntimeException | Error e) {
      java.close();
      throw e;
    }
  }

  /** Starts a command under the present rules, or under those with a class path added. */
  SandboxedProcess start(LaunchFactory factory, Invocation invocation) {
    requireOpen();
    long startNanos = System.nanoTime();
    LaunchFactory now = setup;
    List<String> argv = invocation.parts().argv;
    CommandEvents events = new CommandEvents(audience.lastId.incrementAndGet(), audience.events);
    ViolationLog log = newLog(argv, events);
    events.started(argv);
    TrackedCommand tracked = null;
    Running running;
    try {
      tracked = tracker == null ? null : tracker.newCommand();
      running = launch(factory, invocation, log, events, tracked);
    } catch (RuntimeException e) {
      if (tracked != null) {
        tracked.finish(true);
      }
      events.failed(argv, e);
      requireOpen();
      throw e;
    }
    Result.Origin origin = new Result.Origin(now.policy, now.rules, argv, events.id(), tracked);
    SandboxedProcess process =
        new SandboxedProcess(
            running, invocation, origin, log, audience.listeners, events, startNanos);
    live.add(process);
    process.beforeEnd(() -> origin.finishTracking(session == null));
    var unused = running.jobsExit().thenRun(() -> forget(process));
    if (closed) {
      // close() may have looked before this process was added.
      process.killAndWait();
      requireOpen();
    }
    return process;
  }

  private void forget(SandboxedProcess ended) {
    ended.origin().finishTracking(true);
    live.remove(ended);
  }

  /** Kills the commands and their jobs, and waits until the journal knows that they are gone. */
  private void stopJobs() {
    List<SandboxedProcess> remaining = List.copyOf(live);
    remaining.forEach(SandboxedProcess::destroyForcibly);
    for (SandboxedProcess process : remaining) {
      process.running().jobsExit().join();
      forget(process);
    }
  }

  Visitor.Started start(Visitor visitor) {
    boolean counted = setup.rules.limits().output() > 0;
    SandboxedProcess process = start(setup, Invocation.of(visitor, counted));
    if (!counted) {
      try (OutputStream out = visitor.out();
          OutputStream err = visitor.err()) {
        if (process.running() instanceof RefusedCommand) {
          err.write(("fence: " + process.violations().get(0) + "\n").getBytes(UTF_8));
        }
      } catch (IOException visitorHasGone) {
        process.destroyForcibly();
      }
    }
    return new Visitor.Started(process.running(), () -> process.result().exitCode());
  }

  CompletableFuture<Result> runAsync(Command command) {
    requireNonNull(command);
    CompletableFuture<Result> future = new CompletableFuture<>();
    Background.run(
        () -> {
          try {
            SandboxedProcess process = start(command, true);
            var unused =
                future.whenComplete(
                    (result, cancelled) -> {
                      if (cancelled != null) {
                        process.destroyForcibly();
                      }
                    });
            future.complete(process.result());
          } catch (RuntimeException | Error e) {
            future.completeExceptionally(e);
          }
        });
    return future;
  }

  private ViolationLog newLog(List<String> argv, CommandEvents events) {
    return new ViolationLog(
        new ViolationFilter(setup.rules, argv),
        setup.remedies,
        violation -> {
          audience.listeners.post(setup.options.onViolation(), violation);
          events.refused(violation);
        });
  }

  private Running launch(
      LaunchFactory now,
      Invocation invocation,
      ViolationLog log,
      CommandEvents events,
      @Nullable TrackedCommand tracked) {
    List<String> argv = invocation.parts().argv;
    Optional<Refusal> refusal =
        now.rules.wants(Protection.COMMANDS) ? now.commandRefusal(argv) : Optional.empty();
    if (refusal.isEmpty()) {
      OpenSession shared = session;
      CommandGate gate =
          shared != null || events.wanted() || judgesCommands(now.rules)
              ? new CommandGate(() -> setup.rules, shared != null, now.options.asking(), events)
              : null;
      Launch launch =
          now.launch(
              invocation,
              hooks(events, log, gate, tracked),
              shared == null ? UnaryOperator.identity() : shared::reach);
      // Only the backend knows which temp files are the session's own.
      if (shared == null || FileRules.tempRootOf(launch.program()) == null) {
        refusal = now.programRefusal(launch);
      }
      if (refusal.isEmpty() && gate != null) {
        refusal = gate.askBeforeLaunch(launch.program(), argv, now.backend.seesExecs());
      }
      if (refusal.isEmpty()) {
        Running running = shared == null ? now.backend.start(launch) : shared.start(launch);
        if (gate != null) {
          var unused = running.jobsExit().thenRun(gate::dropQuestions);
        }
        return running;
      }
    }
    log.add(refusal.get());
    return new RefusedCommand(
        log.violationOf(refusal.get(), false), invocation.stdioUnder(now.rules.limits()));
  }

  private static boolean judgesCommands(Rules rules) {
    return rules.wants(Protection.COMMANDS) && !rules.commands().isEmpty();
  }

  private LaunchFactory.Hooks hooks(
      CommandEvents events,
      ViolationLog log,
      @Nullable CommandGate gate,
      @Nullable TrackedCommand tracked) {
    List<ChangeObserver> observers =
        new ArrayList<>(tracked == null ? List.of() : tracked.observers());
    if (events.wanted()) {
      observers.add(events);
    }
    return new LaunchFactory.Hooks(
        () -> setup.rules.hosts(),
        log::add,
        connection -> {
          audience.listeners.post(setup.options.onConnection(), connection);
          events.connected(connection);
        },
        events::requested,
        gate,
        observers);
  }

  boolean isClosed() {
    return closed;
  }

  void requireOpen() {
    if (closed) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          session == null
              ? "This sandbox is closed. Build a new one."
              : "This session is closed. Open a new one.");
    }
  }

  void refuseMore() {
    closed = true;
  }

  /** Kills the commands that still run, and waits until they are gone. */
  void close() {
    refuseMore();
    List<SandboxedProcess> remaining = List.copyOf(live);
    remaining.forEach(SandboxedProcess::destroyForcibly);
    remaining.forEach(SandboxedProcess::killAndWait);
    if (tracker != null) {
      stopJobs();
    }
  }
}
