package dev.fence.macos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.SandboxException;
import dev.fence.task.Background;
import dev.fence.task.Log;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Follows the system log for the denials of one command.
 *
 * <p>The log is late to start and late to deliver, and says nothing of either. So a denial is
 * provoked before the command, and another whenever the list has to be complete: when that one
 * arrives, so have all before it.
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
  private final AtomicLong marks = new AtomicLong();
  private final Map<String, CompletableFuture<Boolean>> awaited = new ConcurrentHashMap<>();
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
      begun = log.provoke(START_DEADLINE);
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
      drained.complete(true);
      awaited.values().forEach(mark -> mark.complete(false));
    }
  }

  private void dispatch(Denial denial, Consumer<Denial> denials) {
    if (denial.tag().equals(tag)) {
      denials.accept(denial);
      return;
    }
    CompletableFuture<Boolean> mark = awaited.get(denial.tag());
    if (mark != null) {
      mark.complete(true);
    }
  }

  /** Provokes denials, at growing intervals, until one is seen. */
  private boolean provoke(Duration deadline) {
    String mark = tag + "." + marks.incrementAndGet();
    CompletableFuture<Boolean> seen = new CompletableFuture<>();
    awaited.put(mark, seen);
    if (drained.isDone()) {
      seen.complete(false);
    }
    ProfileText profile = new ProfileText(mark);
    long end = System.nanoTime() + deadline.toNanos();
    for (long wait = FIRST_WAIT_MILLIS; !seen.isDone() && end - System.nanoTime() > 0; wait *= 2) {
      Tools.output(tools.sandboxExec(), "-p", profile.source(), Tools.TRUE);
      Waiting.atMost(Duration.ofMillis(Math.min(wait, 500)), seen);
    }
    awaited.remove(mark);
    return seen.getNow(false);
  }

  /** Returns when the denials so far have been handed over, or the log has had time enough. */
  void catchUp() {
    try {
      provoke(END_DEADLINE);
    } catch (SandboxException e) {
      LOG.warn("The latest denials may be missing", e);
    }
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
      catchUp();
    } finally {
      stop();
    }
  }
}
