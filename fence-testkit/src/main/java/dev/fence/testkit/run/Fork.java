package dev.fence.testkit.run;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import dev.fence.jvm.ChildSocket;
import dev.fence.jvm.FrameChannel;
import dev.fence.jvm.JvmOptions;
import dev.fence.jvm.ScratchFolder;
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
import org.jspecify.annotations.Nullable;

/** One sandboxed JVM that runs tests, from its start until nothing of it is left. */
public final class Fork {
  /** For shutdown hooks, after the last test. Surefire gives its own forks as long. */
  private static final Duration EXIT_PATIENCE = Duration.ofSeconds(30);

  /** Takes what a fork does, on the thread that runs it. */
  public interface Listener {
    /** Takes a refusal that happened since the last event. */
    void refused(Violation violation);

    /** Takes an event. An unchecked exception rejects it, and ends the fork. */
    void happened(Message event);
  }

  /** What to run: JUnit's configuration, selectors, and the ids of the selected tests to keep. */
  public record Request(
      Map<String, String> parameters, List<String> selectors, List<String> kept) {}

  private record Act(Violation.Kind kind, String operation, String target, String rule) {}

  private final ForkSettings confinement;
  private final Request request;
  private final Listener listener;
  private final Output output = new Output();
  private final Map<Act, Long> counts = new HashMap<>();
  private boolean ready;
  private boolean done;
  private @Nullable Long deadline;

  /** Prepares a fork. */
  public Fork(ForkSettings confinement, Request request, Listener listener) {
    this.confinement = confinement;
    this.request = request;
    this.listener = listener;
  }

  /**
   * Runs it to its end.
   *
   * @throws dev.fence.SandboxException if it cannot start
   * @throws ForkException if it did not end in order
   */
  public void run(Class<?> testClass) throws IOException {
    try (ScratchFolder scratch = new ScratchFolder();
        ChildSocket server = new ChildSocket(scratch.socket)) {
      ForkPlan plan = new ForkPlan(confinement, testClass, scratch);
      try (Closeable coverage = () -> Coverage.merge(plan.coverage());
          Sandbox sandbox = plan.sandbox()) {
        follow(
            sandbox.start(
                plan.command()
                    .stdin("")
                    .stdout(output.to(() -> System.out))
                    .stderr(output.to(() -> System.err))),
            server);
      }
    }
  }

  private void follow(SandboxedProcess process, ChildSocket server) {
    RuntimeException rejected = null;
    try (FrameChannel link = server.accept(process, this::isOverdue)) {
      converse(link, process);
    } catch (IOException gone) {
      // How the process ended says more than how the socket did.
    } catch (RuntimeException e) {
      rejected = e;
      process.destroyForcibly();
    }
    boolean killed = !awaitExit(process);
    Result result = process.result();
    if (!ready) {
      throw failure("did not start: " + result, null);
    }
    tellNew(result.violations());
    String end =
        "exit code " + result.exitCode() + result.limit().map(l -> ", " + l + " limit").orElse("");
    if (rejected != null) {
      throw failure("sent a message that makes no sense, and was killed", rejected);
    } else if (!done) {
      throw failure("ended before its tests had (" + end + "), by System.exit or a crash", null);
    } else if (killed) {
      throw failure("was killed, since its shutdown hooks outlasted the tests by 30 s", null);
    } else if (result.violationsTruncated() && confinement.failOnViolation()) {
      throw failure("had too many violations to record, so later tests may have hidden some", null);
    } else if (result.exitCode() != 0) {
      throw failure("failed after its last test (" + end + ")", null);
    }
  }

  private void converse(FrameChannel link, SandboxedProcess process) throws IOException {
    if (Message.receive(link).topic() != Topic.READY) {
      throw new IllegalArgumentException("it did not begin with a greeting");
    }
    // No code of the tests has run yet, so whatever was refused is the JVM's own noise.
    var unused = newIn(process.violations());
    ready = true;
    requestMessage().sendTo(link);
    OutputStream out = output.to(() -> System.out);
    OutputStream err = output.to(() -> System.err);
    while (true) {
      Message message = Message.receive(link);
      switch (message.topic()) {
        case OUT -> out.write(message.bytes());
        case ERR -> err.write(message.bytes());
        case DONE -> {
          done = true;
          startCountdown();
        }
        case STARTED, FINISHED -> {
          // A refusal is recorded before the refused call returns, so none can arrive late.
          tellNew(process.violations());
          listener.happened(message);
          Message.of(Topic.PROCEED).sendTo(link);
        }
        default -> listener.happened(message);
      }
      checkDeadline();
    }
  }

  private Message.Builder requestMessage() {
    Map<String, String> properties = new HashMap<>();
    for (String name : System.getProperties().stringPropertyNames()) {
      properties.put(name, System.getProperty(name, ""));
    }
    // The fork finds these among its properties, where a test may also change them.
    Map<String, String> parameters = new HashMap<>(request.parameters());
    parameters.entrySet().removeAll(properties.entrySet());
    return Message.of(Topic.REQUEST)
        .pairs(JvmOptions.inherited(properties, confinement.jvmArgs()))
        .pairs(JvmOptions.inherited(parameters, confinement.jvmArgs()))
        .texts(request.selectors())
        .texts(request.kept());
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

  /** Returns whether it ended by itself. If not, it is being killed. */
  private boolean awaitExit(Process process) {
    try {
      if (process.waitFor(startCountdown() - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        return true;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    process.destroyForcibly();
    return false;
  }

  private void tellNew(List<Violation> violations) {
    newIn(violations).forEach(listener::refused);
  }

  private List<Violation> newIn(List<Violation> violations) {
    List<Violation> fresh = new ArrayList<>();
    for (Violation v : violations) {
      Long before = counts.put(new Act(v.kind(), v.operation(), v.target(), v.rule()), v.count());
      if (!v.harmless() && (before == null || before < v.count())) {
        fresh.add(v);
      }
    }
    return fresh;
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
}
