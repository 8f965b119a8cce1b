package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** What every conformance test starts from: folders of its own, and a few assertions. */
abstract class Conformance {
  /** How long to wait for something that must happen, even on a loaded or emulated host. */
  static final Duration PATIENCE =
      Duration.ofSeconds(Long.getLong("dev.fence.conformance.patience", 30));

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();

  /** Holds {@link #work} and {@link #outside}. It is not in {@code /tmp}, which is special. */
  final Path root = newFolderIn("/var/tmp");

  /** The working directory of {@link #sandbox()}. It is empty, and not granted. */
  final Path work = folder(root.resolve("work"));

  /** An empty folder beside {@link #work}. */
  final Path outside = folder(root.resolve("outside"));

  /** Returns a builder with the default policy, working in {@link #work}. */
  final Sandbox.Builder sandbox() {
    return Sandbox.builder().workingDirectory(work);
  }

  /** Returns a builder that may write {@link #work}. */
  final Sandbox.Builder writable() {
    return sandbox().allowWrite(work);
  }

  /** Starts a command in a sandbox that is closed after the test. */
  final SandboxedProcess start(Sandbox.Builder builder, Command command) {
    return closeLater(builder.build()).start(command);
  }

  /** Starts the words of a command unconfined, and kills that process after the test. */
  final Process startDecoy(Command command) throws IOException {
    Process decoy = new ProcessBuilder(command.argv()).start();
    closeLater(() -> decoy.destroyForcibly().waitFor());
    return decoy;
  }

  /** Makes a folder in a place such as {@code /tmp}, which is removed after the test. */
  final Path newFolderIn(String parent) {
    try {
      Path made = Files.createTempDirectory(Path.of(parent).toRealPath(), "conformance-");
      // Only rm copes with unreadable folders, very deep trees and names that are not text.
      closeLater(() -> TestHost.run("sh", "-c", "chmod -R u+rwx \"$0\"; rm -rf \"$0\"", "" + made));
      return made;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Closes a sandbox, a server or a decoy after the test. The last one given is closed first. */
  final <T extends AutoCloseable> T closeLater(T resource) {
    resources.push(resource);
    return resource;
  }

  @AfterEach
  final void closeResources() throws Exception {
    if (!resources.isEmpty()) {
      try (AutoCloseable rest = this::closeResources;
          AutoCloseable last = resources.pop()) {
        // An interrupted test must not cut its own cleaning short.
        var unused = Thread.interrupted();
      }
    }
  }

  /** Makes a folder and those above it. */
  static Path folder(Path path) {
    try {
      return Files.createDirectories(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a file, making the folders above it. */
  static Path file(Path path, String content) {
    try {
      folder(path.resolve("..").normalize());
      return Files.writeString(path, content, UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes an executable shell script. */
  static Path script(Path path, String body) throws IOException {
    return Files.setPosixFilePermissions(
        file(path, "#!/bin/sh\n" + body + "\n"), PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  /** Returns a shell script whose arguments are {@code $1}, {@code $2} and so on. */
  static Command sh(String script, Object... arguments) {
    return command(List.of("/bin/sh", "-c", script, "sh"), arguments);
  }

  /** Returns a Python program whose arguments are {@code sys.argv[1:]}. */
  static Command python(String program, Object... arguments) {
    return command(List.of("python3", "-I", "-S", "-B", "-c", program), arguments);
  }

  /** Returns a JVM that runs the {@code main} of a class of this suite. */
  static Command java(Class<?> main, Object... arguments) {
    return command(TestHost.java(main, List.of()), arguments);
  }

  private static Command command(List<String> start, Object[] arguments) {
    return Command.of(
        Stream.concat(start.stream(), Stream.of(arguments).map(String::valueOf)).toList());
  }

  /** Asserts exit code 0, and returns standard output without the white space around it. */
  static String succeeds(Result result) {
    assertThat(result.exitCode()).as(describe(result)).isZero();
    return result.stdout().strip();
  }

  /** Asserts an exit code other than 0. */
  static Result fails(Result result) {
    assertThat(result.exitCode()).as(describe(result)).isNotZero();
    return result;
  }

  /** Asserts that this was reported, and returns the first such violation. */
  static Violation reported(Result result, Violation.Kind kind, Object target) {
    return result.violations().stream()
        .filter(v -> v.kind() == kind && v.target().equals(target.toString()))
        .findFirst()
        .orElseGet(() -> fail("No %s violation for %s in: %s", kind, target, describe(result)));
  }

  /** Returns the violations that are not noise. */
  static List<Violation> serious(Result result) {
    return result.violations().stream().filter(violation -> !violation.harmless()).toList();
  }

  /** Asserts that nothing was reported, apart from the routine denials that macOS always logs. */
  static void quiet(Result result) {
    assertThat(TestHost.isLinux() ? result.violations() : serious(result)).isEmpty();
  }

  /** Returns all that is known of a result, for the message of a failed assertion. */
  static String describe(Result result) {
    return result + "\nstdout: " + tail(result.stdout()) + "\nstderr: " + tail(result.stderr());
  }

  private static String tail(String text) {
    return text.substring(Math.max(0, text.length() - 3000));
  }

  /** Waits until something holds, and fails if it never does. */
  static void eventually(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        fail("Waited %d s in vain until %s", PATIENCE.toSeconds(), what);
      }
      Thread.sleep(10);
    }
  }
}
