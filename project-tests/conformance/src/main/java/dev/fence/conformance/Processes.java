package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Watches the processes that a test started, from the host. */
final class Processes {
  private Processes() {}

  /** Returns an argument for {@code sleep}, of about ten minutes, that no other process has. */
  static String newMark() {
    return "600." + ThreadLocalRandom.current().nextLong(1L << 40, 1L << 41);
  }

  /** Returns the living processes whose last argument is the mark. */
  static List<ProcessHandle> marked(String mark) {
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().commandLine().orElse("").endsWith(" " + mark))
        .toList();
  }

  /** Waits until this many {@code sleep} processes have the mark. */
  static void awaitSleepers(String mark, int count) throws Exception {
    Conformance.eventually(
        count + " processes sleep",
        () ->
            marked(mark).stream()
                    .filter(process -> process.info().command().orElse("").endsWith("sleep"))
                    .count()
                == count);
  }

  /** Reads output up to and with a text, in a way that a test's deadline can interrupt. */
  static String readUntil(Process process, String end) throws InterruptedException, IOException {
    InputStream output = process.getInputStream();
    ByteArrayOutputStream seen = new ByteArrayOutputStream();
    long start = System.nanoTime();
    while (!seen.toString(UTF_8).endsWith(end)) {
      boolean alive = process.isAlive();
      if (output.available() > 0) {
        seen.write(output.read());
      } else if (alive && System.nanoTime() - start < Conformance.PATIENCE.toNanos()) {
        Thread.sleep(2);
      } else {
        InputStream errors = process.getErrorStream();
        seen.writeBytes(errors.readNBytes(errors.available()));
        throw new AssertionError(
            "No \"" + end + "\" from " + process + " in: " + seen.toString(UTF_8));
      }
    }
    return seen.toString(UTF_8);
  }

  /** Reads a line of output, without its end. */
  static String readLine(Process process) throws InterruptedException, IOException {
    return readUntil(process, "\n").strip();
  }

  /** Gives a command that waits in {@code read} its line. */
  static void proceed(Process process) throws IOException {
    type(process, "\n");
  }

  static void type(Process process, String text) throws IOException {
    process.getOutputStream().write(text.getBytes(UTF_8));
    process.getOutputStream().flush();
  }
}
