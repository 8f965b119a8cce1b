package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.config.json.ValueCodec;
import dev.fence.jvm.CallMain;
import dev.fence.jvm.ChildSocket;
import dev.fence.jvm.FrameChannel;
import dev.fence.jvm.JavaProgram;
import dev.fence.jvm.ScratchFolder;
import dev.fence.rules.Limits;
import dev.fence.task.Cleanup;
import dev.fence.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One JVM of a pool, from its start to the end of its only call. */
final class PooledJvm implements AutoCloseable {
  private static final int MOST_REPLY_BYTES = 16 << 20;
  private static final int MOST_OUTCOME_BYTES = 32;
  private static final int MOST_QUOTED_CHARACTERS = 1000;
  private static final int CAPTURE_BYTES = 1 << 20;

  /** For a JVM that has hung up to end by itself, so that its own exit code is known. */
  private static final long EXIT_PATIENCE_SECONDS = 5;

  private final Cleanup cleanup = new Cleanup();
  private final ScratchFolder scratch;
  private final JavaLaunch launch;
  private final ChildSocket socket;
  private final SandboxedProcess process;

  /**
   * Starts the JVM.
   *
   * @param expected the function that it is likely to be asked for
   */
  PooledJvm(Sandbox sandbox, LaunchFactory factory, JavaProgram main, @Nullable String expected) {
    try {
      scratch = cleanup.add(new ScratchFolder());
      socket = cleanup.add(new ChildSocket(scratch.socket));
      List<String> arguments = new ArrayList<>(List.of(scratch.socket.toString()));
      if (expected != null) {
        arguments.add(expected);
      }
      JavaProgram program = main.withArguments(arguments);
      Command command = Command.of(program.argv()).captureLimit(CAPTURE_BYTES).untimed();
      launch = new JavaLaunch(factory, command, program, scratch);
      process = sandbox.start(launch.factory, Invocation.of(launch.command, true));
      cleanup.add(process::killAndWait);
    } catch (RuntimeException | Error e) {
      cleanup.close();
      throw e;
    }
  }

  boolean isAlive() {
    return process.isAlive();
  }

  void kill() {
    process.destroyForcibly();
  }

  <R> @Nullable R call(List<Path> jars, String function, byte[] argument, Class<R> resultType) {
    String request = request(jars, function);
    CallMain.Outcome outcome;
    byte[] text;
    boolean started = false;
    try (FrameChannel child = socket.accept(process, () -> false)) {
      var unusedGreeting = child.receive(0);
      started = true;
      process.startTimeout();
      child.send(request.getBytes(UTF_8));
      child.send(argument);
      outcome = CallMain.Outcome.valueOf(new String(child.receive(MOST_OUTCOME_BYTES), UTF_8));
      text = child.receive(MOST_REPLY_BYTES);
    } catch (IOException gone) {
      Result result = ended();
      throw failure(
          function,
          started
              ? "did not return: its JVM ended"
              : "was not called: its JVM did not start: "
                  + quote(result.stderr() + result.stdout()),
          result);
    } catch (IllegalArgumentException e) {
      kill();
      throw failure(function, "sent an unusable reply: " + quote(e.getMessage()), process.result());
    }
    if (outcome != CallMain.Outcome.RETURNED) {
      String verb = outcome == CallMain.Outcome.THREW ? "threw " : "";
      throw failure(function, verb + quote(new String(text, UTF_8)), ended());
    }
    return accept(function, text, resultType);
  }

  private String request(List<Path> jars, String function) {
    List<String> words = new ArrayList<>(List.of(function));
    for (Path jar : jars) {
      // A running JVM cannot be granted more, so what it cannot see is brought to it.
      boolean visible = JavaLaunch.checkRead(launch.factory, jar).allowed();
      words.add((visible ? jar : scratch.copyIn(jar)).toString());
    }
    return String.join("\0", words);
  }

  private <R> @Nullable R accept(String function, byte[] json, Class<R> resultType) {
    Limits limits = launch.factory.rules.limits();
    // Whether these two were passed is certain only once the JVM has ended.
    if (limits.disk() > 0 || limits.output() > 0) {
      Result result = ended();
      if (result.limit().isPresent()) {
        throw failure(function, "returned, but over a limit", result);
      }
    }
    try {
      return ValueCodec.read(json, resultType);
    } catch (IOException | RuntimeException e) {
      String why = "returned what is no " + resultType.getName() + ": " + quote(e.getMessage());
      throw failure(function, why, ended());
    }
  }

  private Result ended() {
    try {
      if (!process.waitFor(EXIT_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        kill();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      process.killAndWait();
      throw JvmPool.interrupted(e);
    }
    return process.result();
  }

  private static String quote(@Nullable String untrusted) {
    String text = String.valueOf(untrusted).strip();
    return Text.printable(
        text.length() > MOST_QUOTED_CHARACTERS
            ? text.substring(0, MOST_QUOTED_CHARACTERS) + "..."
            : text);
  }

  private static CallException failure(String function, String what, Result result) {
    StringBuilder message = new StringBuilder(function + " " + what);
    message.append(" (exit code ").append(result.exitCode());
    result.limit().ifPresent(limit -> message.append(", ended by the " + limit + " limit"));
    message.append(')');
    result.violations().stream()
        .filter(violation -> !violation.harmless())
        .limit(5)
        .forEach(violation -> message.append("\n  ").append(violation));
    return new CallException(message.toString(), result);
  }

  /** Kills the JVM, waits until it is gone, and removes its files. */
  @Override
  public synchronized void close() {
    cleanup.close();
  }
}
