package dev.fence.macos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.task.Background;
import dev.fence.task.Log;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Follows the system log for the denials of one command.
 *
 * <p>The log is late to start and late to deliver, and says nothing of either. So a denial is
 * provoked before the command and another after it: when the second arrives, so have all others.
 */
final class DenialLog implements Closeable {
  private static final Log LOG = Log.of(DenialLog.class);

  /** Ends {@code log} when standard input does, as it will if the JVM is killed. */
  private static final String TETHER =
      "trap '' HUP INT QUIT TERM; \"$@\" </dev/null & exec >/dev/null 2>&1; read _; kill -9 $!; wait";

  private static final Duration START_DEADLINE = Duration.ofSeconds(10);
  private static final Duration END_DEADLINE = Duration.ofSeconds(3);
  private static final long FIRST_WAIT_MILLIS = 25;

  private final Tools tools;
  private final String tag;
  private final Process stream;
  private final CompletableFuture<Boolean> begun = new CompletableFuture<>();
  private final CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();
  private final CompletableFuture<Boolean> drained = new CompletableFuture<>();
  private volatile String complaint =
      "it showed no denial within " + START_DEADLINE.toSeconds() + " s";

  private DenialLog(Tools tools, String tag, Process stream) {
    this.tools = tools;
    this.tag = tag;
    this.stream = stream;
  }

  /** Returns once denials with this tag are known to come through. */
  static DenialLog follow(Tools tools, String tag, Consumer<Denial> denials) throws IOException {
    String predicate = "processID == 0 AND eventMessage CONTAINS \"" + tag + "\"";
    List<String> argv =
        List.of(
            "/bin/sh",
            "-c",
            TETHER,
            "sh",
            tools.log(),
            "stream",
            "--style",
            "ndjson",
            "--predicate",
            predicate);
    DenialLog log =
        new DenialLog(tools, tag, Tools.unconfined(argv).redirectErrorStream(true).start());
    Background.run(() -> log.read(denials));
    boolean begun = false;
    try {
      begun = log.provoke(".begin", log.begun, START_DEADLINE);
    } finally {
      if (!begun) {
        log.stop();
      }
    }
    if (!begun) {
      throw new IOException("the system log cannot be followed (" + log.complaint + ")");
    }
    return log;
  }

  private void read(Consumer<Denial> denials) {
    try (BufferedReader lines = stream.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith("log:")) {
          complaint = line;
        }
        Denial.parse(line).ifPresent(denial -> dispatch(denial, denials));
      }
    } catch (IOException e) {
      LOG.debug("The system log could not be read to its end", e);
    } finally {
      begun.complete(false);
      caughtUp.complete(false);
      drained.complete(true);
    }
  }

  private void dispatch(Denial denial, Consumer<Denial> denials) {
    if (denial.tag().equals(tag)) {
      denials.accept(denial);
    } else if (denial.tag().equals(tag + ".begin")) {
      begun.complete(true);
    } else if (denial.tag().equals(tag + ".end")) {
      caughtUp.complete(true);
    }
  }

  /** Provokes denials, at growing intervals, until one is seen. */
  private boolean provoke(String suffix, CompletableFuture<Boolean> seen, Duration deadline) {
    ProfileText profile = new ProfileText(tag + suffix);
    long end = System.nanoTime() + deadline.toNanos();
    for (long wait = FIRST_WAIT_MILLIS; !seen.isDone() && end - System.nanoTime() > 0; wait *= 2) {
      Tools.output(tools.sandboxExec(), "-p", profile.source(), Tools.TRUE);
      Waiting.atMost(Duration.ofMillis(Math.min(wait, 500)), seen);
    }
    return seen.getNow(false);
  }

  private void stop() throws IOException {
    stream.getOutputStream().close();
    Waiting.forExit(stream);
    drained.join();
  }

  /** Hands over the denials that are still on their way, and stops. */
  @Override
  public void close() throws IOException {
    try {
      provoke(".end", caughtUp, END_DEADLINE);
    } finally {
      stop();
    }
  }
}
