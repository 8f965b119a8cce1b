package dev.fence.conformance;

import static dev.fence.conformance.Conformance.python;
import static dev.fence.conformance.Conformance.sh;
import static dev.fence.conformance.Conformance.succeeds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.function.IntConsumer;

/** Prints what ten times the work costs, for {@code scripts/load}. It fills the current folder. */
final class Scaling {
  private static final int ROUNDS = 3;

  /** Linear growth gives 10 at most, and quadratic growth up to 100. */
  private static final double WORST_RATIO = 20;

  private static final String CONNECT =
      """
      import socket, sys
      for _ in range(int(sys.argv[1])):
          with socket.create_connection(('echo.test', 7)) as peer: assert peer.recv(1) == b'h'
      """;

  private Scaling() {}

  public static void main(String[] args) throws Exception {
    for (int i = 0; i < 500; i++) {
      Conformance.file(Path.of("folder" + i, "file").toAbsolutePath(), "");
    }
    boolean linear = compare("path rules", 50, Scaling::pathRules);
    linear &= compare("globs", 20, Scaling::globs);
    linear &= compare("host and command rules", 100, Scaling::otherRules);
    try (Servers.Echo echo = new Servers.Echo();
        Sandbox sandbox = Sandbox.builder().mapHost("echo.test", echo.address()).build()) {
      linear &= compare("connections", 100, n -> succeeds(sandbox.run(python(CONNECT, n))));
      linear &= compare("MiB captured", 10, n -> succeeds(sandbox.run(zeros(n))));
      linear &=
          compare(
              "MiB streamed",
              10,
              n -> succeeds(sandbox.run(zeros(n).stdout(OutputStream.nullOutputStream()))));
    }
    assertThat(linear).as("every ratio is below %s", WORST_RATIO).isTrue();
  }

  private static Command zeros(int mebibytes) {
    return sh("head -c \"$1\"M /dev/zero", mebibytes);
  }

  private static void pathRules(int count) {
    Sandbox.Builder builder = Sandbox.builder().allowWrite(".");
    for (int i = 0; i < count; i += 2) {
      builder.denyWrite("folder" + i).denyRead("folder" + (i + 1) + "/file");
    }
    succeeds(builder.run(sh("echo > new && ! echo > folder0/new")));
  }

  private static void globs(int count) {
    Sandbox.Builder builder = Sandbox.builder().allowWrite(".");
    for (int i = 0; i < count; i++) {
      builder.denyWrite("**/*.kind" + i);
    }
    succeeds(builder.run(sh("echo > new && ! echo > new.kind0")));
  }

  private static void otherRules(int count) {
    Sandbox.Builder builder = Sandbox.builder();
    for (int i = 0; i < count; i++) {
      builder.allowDomain("*.host" + i + ".test").denyCommand("tool" + i + " push");
    }
    succeeds(builder.run(sh("/bin/true")));
  }

  /** Takes the best of interleaved runs, since other work on the machine only ever adds time. */
  private static boolean compare(String what, int usual, IntConsumer work) {
    long small = Long.MAX_VALUE;
    long large = Long.MAX_VALUE;
    for (int round = 0; round < ROUNDS; round++) {
      large = Math.min(large, nanos(work, 10 * usual));
      small = Math.min(small, nanos(work, usual));
    }
    double ratio = (double) large / small;
    System.out.printf("%5d : %-4d %-24s %5.1fx%n", 10 * usual, usual, what, ratio);
    return ratio < WORST_RATIO;
  }

  private static long nanos(IntConsumer work, int amount) {
    long start = System.nanoTime();
    work.accept(amount);
    return System.nanoTime() - start;
  }
}
