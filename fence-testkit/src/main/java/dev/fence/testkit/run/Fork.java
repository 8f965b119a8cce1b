package dev.fence.testkit.run;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import dev.fence.testkit.wire.ForkChannel;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One sandboxed JVM that runs tests, from its start until nothing of it is left. */
public final class Fork {
  private static final long POLL_MILLIS = 100;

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
    try (Scratch scratch = new Scratch();
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(scratch.socket)).configureBlocking(false);
      ForkPlan plan = new ForkPlan(confinement, testClass, scratch);
      try (Closeable coverage = () -> Coverage.merge(scratch.coverage);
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

  private void follow(SandboxedProcess process, ServerSocketChannel server) {
    RuntimeException rejected = null;
    try (ForkChannel link =
        new ForkChannel(accept(server, process), selector -> await(selector, process))) {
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

  private SocketChannel accept(ServerSocketChannel server, Process process) throws IOException {
    try (server;
        Selector selector = Selector.open()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
      SocketChannel channel;
      while ((channel = server.accept()) == null) {
        await(selector, process);
        selector.selectedKeys().clear();
      }
      return channel;
    }
  }

  private void converse(ForkChannel link, SandboxedProcess process) throws IOException {
    if (link.receive().topic() != Topic.READY) {
      throw new IllegalArgumentException("it did not begin with a greeting");
    }
    // No code of the tests has run yet, so whatever was refused is the JVM's own noise.
    var unused = newIn(process.violations());
    ready = true;
    link.send(requestMessage());
    OutputStream out = output.to(() -> System.out);
    OutputStream err = output.to(() -> System.err);
    while (true) {
      Message message = link.receive();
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
          link.send(Message.of(Topic.PROCEED));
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

  private void await(Selector selector, Process process) throws IOException {
    boolean wasAlive = process.isAlive();
    if (selector.select(POLL_MILLIS) == 0 && !wasAlive) {
      throw new EOFException();
    }
    checkDeadline();
  }

  private void checkDeadline() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()
        || (deadline != null && System.nanoTime() - deadline > 0)) {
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
