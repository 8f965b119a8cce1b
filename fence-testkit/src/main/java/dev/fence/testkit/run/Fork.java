package dev.fence.testkit.run;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import dev.fence.jvm.ChildSocket;
import dev.fence.jvm.FrameChannel;
import dev.fence.jvm.JvmOptions;
import dev.fence.jvm.ScratchFolder;
import dev.fence.testkit.wire.ClassTests;
import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One sandboxed JVM that runs classes of tests in turn, from its start until nothing is left. */
public final class Fork implements Closeable {
  /** For shutdown hooks, after the last test. Surefire gives its own forks as long. */
  private static final Duration EXIT_PATIENCE = Duration.ofSeconds(30);

  /** How many distinct violations a process keeps. */
  private static final int MOST_VIOLATIONS = 1000;

  /** Limits that a fork uses up, so that one class would pay for another. */
  private static final List<Protection> BUDGETS =
      List.of(
          Protection.TIME_LIMIT,
          Protection.CPU_TIME_LIMIT,
          Protection.DISK_LIMIT,
          Protection.OUTPUT_LIMIT);

  /** Takes what a fork does, on the thread that runs it. */
  public interface Listener {
    /** Takes a refusal that happened since the last event. */
    void refused(Violation violation);

    /** Takes an event. An unchecked exception rejects it, and ends the fork. */
    void happened(Message event);
  }

  private record Act(Violation.Kind kind, String operation, String target, String rule) {}

  private final ForkSettings settings;
  private final ScratchFolder scratch;
  private final ChildSocket socket;
  private final ForkPlan plan;
  private final Sandbox sandbox;
  private final SandboxedProcess process;
  private final Output output = new Output();
  private final OutputStream out = output.to(() -> System.out);
  private final OutputStream err = output.to(() -> System.err);
  private final Map<Act, Long> counts = new HashMap<>();
  private @Nullable FrameChannel link;
  private @Nullable Long deadline;
  private @Nullable Throwable brokeAtEnd;
  private @Nullable Boolean hasBudget;
  private int served;
  private boolean inPlan;

  private Fork(ForkSettings settings, ScratchFolder scratch, ChildSocket socket, ForkPlan plan)
      throws IOException {
    this.settings = settings;
    this.scratch = scratch;
    this.socket = socket;
    this.plan = plan;
    sandbox = plan.sandbox();
    process =
        sandbox.start(
            plan.command()
                .stdin("")
                .stdout(output.to(() -> System.out))
                .stderr(output.to(() -> System.err)));
  }

  /**
   * Starts a fork, which the caller closes.
   *
   * @throws dev.fence.SandboxException if it cannot start
   */
  public static Fork start(ForkKind kind) throws IOException {
    ScratchFolder scratch = new ScratchFolder();
    ChildSocket socket = null;
    try {
      socket = new ChildSocket(scratch.socket);
      return new Fork(kind.settings(), scratch, socket, new ForkPlan(kind, scratch));
    } catch (IOException | RuntimeException | Error e) {
      try (scratch;
          Closeable opened = socket) {
        throw e;
      }
    }
  }

  /** Returns how many classes it has been given. */
  public int served() {
    return served;
  }

  /** Returns whether it waits inside a plan, which ending it now may cut short. */
  public boolean isInPlan() {
    return inPlan;
  }

  /** Returns whether it can run another class as if that were its first. */
  public boolean isReusable() {
    if (hasBudget == null) {
      Enforcement held = sandbox.enforcement();
      hasBudget =
          BUDGETS.stream()
              .map(held::level)
              .anyMatch(
                  level ->
                      level != Enforcement.Level.NOT_REQUESTED
                          && level != Enforcement.Level.WAIVED);
    }
    return process.isAlive()
        && !hasBudget
        && settings.replay() == null
        && counts.size() < MOST_VIOLATIONS;
  }

  /** Returns what was refused while it waited, and starts the count of violations afresh. */
  public List<Violation> violationsSinceLastClass() {
    List<Violation> stray = newIn(process.drainViolations());
    counts.clear();
    return stray;
  }

  /**
   * Runs the first of the classes.
   *
   * @param parameters JUnit's configuration
   * @param classes with more than one, a promise to ask for exactly the others next, in this order
   * @throws ForkException if the JVM ended first, or had to be killed
   */
  public void serve(Map<String, String> parameters, List<ClassTests> classes, Listener listener) {
    RuntimeException rejected = null;
    try {
      FrameChannel channel = link != null ? link : greet();
      if (inPlan) {
        Message.of(Topic.PROCEED).sendTo(channel);
      } else {
        List<ClassTests> planned =
            classes.size() > 1 && isReusable() ? classes : classes.subList(0, 1);
        requestMessage(parameters).number(planned.size()).sendTo(channel);
        for (ClassTests each : planned) {
          each.toMessage().sendTo(channel);
        }
      }
      served++;
      converse(channel, listener);
      return;
    } catch (IOException gone) {
      // How the process ended says more than how the socket did.
    } catch (RuntimeException e) {
      rejected = e;
      process.destroyForcibly();
    }
    var unused = endsByItself();
    Result result = process.result();
    if (served == 0) {
      throw failure("did not start: " + result, null);
    }
    newIn(result.violations()).forEach(listener::refused);
    if (rejected != null) {
      throw nonsense(rejected);
    }
    String cause = result.limit().isPresent() ? "" : ", by System.exit or a crash";
    throw failure("ended before its tests had (" + describeEnd(result) + ")" + cause, null);
  }

  private FrameChannel greet() throws IOException {
    FrameChannel channel = socket.accept(process, this::isOverdue);
    link = channel;
    if (Message.receive(channel).topic() != Topic.READY) {
      throw new IllegalArgumentException("it did not begin with a greeting");
    }
    // No code of the tests has run yet, so whatever was refused is the JVM's own noise.
    var unused = violationsSinceLastClass();
    return channel;
  }

  /** Passes on what the fork says, until it is done with its class. */
  private void converse(FrameChannel channel, Listener listener) throws IOException {
    while (true) {
      Message message = Message.receive(channel);
      switch (message.topic()) {
        case OUT -> out.write(message.bytes());
        case ERR -> err.write(message.bytes());
        case DONE -> {
          inPlan = message.flag();
          newIn(process.violations()).forEach(listener::refused);
          return;
        }
        case STARTED, FINISHED -> {
          // A refusal is recorded before the refused call returns, so none can arrive late.
          newIn(process.violations()).forEach(listener::refused);
          listener.happened(message);
          Message.of(Topic.PROCEED).sendTo(channel);
        }
        default -> listener.happened(message);
      }
      checkDeadline();
    }
  }

  /**
   * Lets the JVM exit, and tells what was refused on the way.
   *
   * @throws ForkException if it did not end in order
   */
  public void finish(Consumer<Violation> refused) {
    RuntimeException rejected = null;
    startCountdown();
    try {
      if (link != null) {
        Message.of(Topic.END).sendTo(link);
        printUntilGone(link);
      }
    } catch (IOException gone) {
      // That is what it was asked to do.
    } catch (RuntimeException e) {
      rejected = e;
      process.destroyForcibly();
    }
    boolean killed = !endsByItself();
    Result result = process.result();
    newIn(result.violations()).forEach(refused);
    if (rejected != null) {
      throw nonsense(rejected);
    } else if (killed) {
      throw failure("was killed, since its shutdown hooks outlasted the tests by 30 s", null);
    } else if (result.violationsTruncated() && settings.failOnViolation()) {
      throw failure("had too many violations to record, so later tests may have hidden some", null);
    } else if (result.exitCode() != 0 || brokeAtEnd != null) {
      throw failure("failed after its last test (" + describeEnd(result) + ")", brokeAtEnd);
    }
  }

  private void printUntilGone(FrameChannel channel) throws IOException {
    while (true) {
      Message message = Message.receive(channel);
      switch (message.topic()) {
        case OUT -> out.write(message.bytes());
        case ERR -> err.write(message.bytes());
        case BROKEN -> brokeAtEnd = Failures.read(message);
        default -> throw new IllegalArgumentException("an event came after the last test");
      }
      checkDeadline();
    }
  }

  private Message.Builder requestMessage(Map<String, String> given) {
    Map<String, String> properties = new HashMap<>();
    for (String name : System.getProperties().stringPropertyNames()) {
      properties.put(name, System.getProperty(name, ""));
    }
    // The fork finds these among its properties, where a test may also change them.
    Map<String, String> parameters = new HashMap<>(given);
    parameters.entrySet().removeAll(properties.entrySet());
    properties.keySet().removeIf(settings::replaces);
    return Message.of(Topic.REQUEST)
        .pairs(served == 0 ? JvmOptions.inherited(properties, settings.jvmArgs()) : Map.of())
        .pairs(JvmOptions.inherited(parameters, settings.jvmArgs()));
  }

  private boolean isOverdue() {
    return deadline != null && System.nanoTime() - deadline > 0;
  }

  private void checkDeadline() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted() || isOverdue()) {
      throw new InterruptedIOException();
    }
  }

  private long startCountdown() {
    if (deadline == null) {
      deadline = System.nanoTime() + EXIT_PATIENCE.toNanos();
    }
    return deadline;
  }

  /** Waits for the exit. If that does not come, the JVM is being killed. */
  private boolean endsByItself() {
    try {
      if (link != null) {
        link.close(); // A JVM that waits for an answer halts at this.
      }
      if (process.waitFor(startCountdown() - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        return true;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IOException e) {
      // Then it cannot be told to halt.
    }
    process.destroyForcibly();
    return false;
  }

  private List<Violation> newIn(List<Violation> violations) {
    List<Violation> fresh = new ArrayList<>();
    for (Violation v : violations) {
      if (!v.harmless()) {
        Long before = counts.put(new Act(v.kind(), v.operation(), v.target(), v.rule()), v.count());
        if (before == null || before < v.count()) {
          fresh.add(v);
        }
      }
    }
    return fresh;
  }

  private static String describeEnd(Result result) {
    return "exit code "
        + result.exitCode()
        + result.limit().map(limit -> ", " + limit + " limit").orElse("");
  }

  private ForkException nonsense(RuntimeException rejected) {
    return failure("sent a message that makes no sense, and was killed", rejected);
  }

  private ForkException failure(String what, @Nullable Throwable cause) {
    String last = output.last();
    return new ForkException(
        "The sandboxed JVM "
            + what
            + (last.isBlank()
                ? ". It printed nothing."
                : ". Its last output:\n" + last.indent(2).stripTrailing()),
        cause);
  }

  /** Kills what still lives, takes over its coverage and removes its files. */
  @Override
  public void close() throws IOException {
    try (scratch;
        socket;
        Closeable channel = link;
        Closeable coverage = () -> Coverage.merge(plan.coverage())) {
      sandbox.close();
    }
  }
}
