package dev.fence.conformance;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What this JVM holds at one moment. It must have been started with {@link #JVM_OPTIONS}. */
record Footprint(List<String> files, List<String> threads, long heapKib, long residentKib) {
  /** The whole heap is resident from the start, so whatever the process gains is native memory. */
  static final List<String> JVM_OPTIONS = List.of("-Xms48m", "-Xmx48m", "-XX:+AlwaysPreTouch");

  private static final long HEAP_SLACK_KIB = 1024;

  /** For compiled code, and for what malloc keeps of the threads that came and went. */
  private static final long NATIVE_SLACK_KIB = 16 * 1024;

  static Footprint now() throws Exception {
    // An open session keeps one worker, which waits in a call of its own and is not idle.
    Conformance.eventually(
        "the idle workers and Netty's shared thread have ended",
        () ->
            Thread.getAllStackTraces().entrySet().stream()
                .filter(
                    thread -> !Arrays.toString(thread.getValue()).contains("LinuxSession.serve"))
                .noneMatch(
                    thread ->
                        thread.getKey().getName().matches(".*-worker|globalEventExecutor.*")));
    // The JDK opens a socket for good along with its first file channel.
    var unused = residentNow();
    // Before the collection, which would close the streams that were merely forgotten.
    List<String> files = openFiles();
    System.gc();
    Runtime runtime = Runtime.getRuntime();
    long heap = (runtime.totalMemory() - runtime.freeMemory()) / 1024;
    return new Footprint(files, threadNames(), heap, residentNow());
  }

  private static long residentNow() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceFirst("(?s).*RssAnon:\\s*(\\d+).*", "$1"));
  }

  /**
   * Returns what is open, but for the JVM's own: the jars, which it opens when first needed and
   * keeps, and the files in which its compiler looks up free memory and cores at any moment.
   */
  static List<String> openFiles() {
    return Stream.of(requireNonNull(new File("/proc/self/fd").listFiles()))
        .map(Footprint::target)
        .filter(target -> !target.endsWith(".jar") && !target.equals("closed"))
        .filter(target -> !target.matches("/proc/meminfo|/sys/(?!.*/fence-).*"))
        .toList();
  }

  private static String target(File link) {
    try {
      return Files.readSymbolicLink(link.toPath()).toString();
    } catch (IOException closedMeanwhile) {
      return "closed";
    }
  }

  /** JNA's cleaner comes and goes by a clock of its own. */
  private static List<String> threadNames() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> !name.equals("JNA Cleaner"))
        .toList();
  }

  /** Asserts that the JVM has come back to this footprint, and prints both. */
  void assertRegained() throws Exception {
    Footprint after = now();
    System.out.println("before: " + this + "\nafter:  " + after);
    assertThat(after.files).hasSizeLessThanOrEqualTo(files.size());
    assertThat(after.threads).hasSizeLessThanOrEqualTo(threads.size());
    assertThat(after.heapKib).as("heap").isLessThan(heapKib + HEAP_SLACK_KIB);
    assertThat(after.residentKib).as("native memory").isLessThan(residentKib + NATIVE_SLACK_KIB);
  }

  @Override
  public String toString() {
    return "%d descriptors, %d threads, %d KiB of heap, %d KiB resident"
        .formatted(files.size(), threads.size(), heapKib, residentKib);
  }
}
