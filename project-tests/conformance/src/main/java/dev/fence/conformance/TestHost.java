package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** The host that the suite runs on, and programs that run there unconfined. */
final class TestHost {
  /** The name of the backend under test. */
  static final String BACKEND = chosenBackend();

  private TestHost() {}

  private static String chosenBackend() {
    try (Sandbox sandbox = Sandbox.builder().build()) {
      return sandbox.enforcement().backend();
    }
  }

  static boolean usesBubblewrap() {
    return BACKEND.equals("bubblewrap");
  }

  static boolean usesLandlock() {
    return BACKEND.equals("landlock");
  }

  static boolean isLinux() {
    return System.getProperty("os.name").startsWith("Linux");
  }

  static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  /** Returns whether an outer filter refuses what default Docker refuses. */
  static boolean isLikeDocker() {
    return Boolean.getBoolean("dev.fence.conformance.docker");
  }

  /** Returns the Landlock ABI in use: the kernel's, or the cap if that is lower. */
  static int landlockAbi() throws IOException, InterruptedException {
    // landlock_create_ruleset(NULL, 0, LANDLOCK_CREATE_RULESET_VERSION)
    String query = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1))";
    return Math.min(
        Integer.parseInt(run(Conformance.python(query))),
        Integer.getInteger("dev.fence.landlock.maxAbi", Integer.MAX_VALUE));
  }

  /** Returns whether a command can move or link a file to another folder, as on any ABI but 1. */
  static boolean movesBetweenFolders() throws IOException, InterruptedException {
    return !usesLandlock() || landlockAbi() > 1;
  }

  /** Returns a file that {@code scripts/stage} provides: {@code restrict} or {@code fence.jar}. */
  static Path staged(String name) {
    String stage = System.getProperty("dev.fence.conformance.stage");
    return Path.of(requireNonNull(stage, "run this test through scripts/conformance"), name);
  }

  /** Runs a program unconfined, asserts that it succeeds, and returns what it printed, stripped. */
  static String run(String... argv) throws IOException, InterruptedException {
    return run(new ProcessBuilder(argv));
  }

  /** Runs the words of a command as {@link #run(String...)} does. */
  static String run(Command command) throws IOException, InterruptedException {
    return run(new ProcessBuilder(command.argv()));
  }

  /** Runs a shell script in a folder as {@link #run(String...)} does. */
  static String shell(Path directory, String script) throws IOException, InterruptedException {
    return run(new ProcessBuilder("/bin/sh", "-ec", script).directory(directory.toFile()));
  }

  /** Runs a builder's command as {@link #run(String...)} does. */
  static String run(ProcessBuilder builder) throws IOException, InterruptedException {
    Process process = builder.redirectErrorStream(true).start();
    try {
      process.getOutputStream().close();
      // The wait can be interrupted, and a read cannot.
      var output = new FutureTask<>(process.getInputStream()::readAllBytes);
      Thread reader = new Thread(output, "conformance-reader");
      reader.setDaemon(true);
      reader.start();
      String text = new String(output.get(), UTF_8).strip();
      assertThat(process.waitFor()).as("exit code of %s:%n%s", builder.command(), text).isZero();
      return text;
    } catch (ExecutionException e) {
      throw new IOException(e);
    } finally {
      process.destroyForcibly();
    }
  }

  /** Returns the words that start a JVM, quickly, on this suite's class path. */
  static List<String> java(Class<?> main, List<String> options) {
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    argv.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    argv.addAll(options);
    argv.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    return argv;
  }

  /**
   * Returns a second, unconfined JVM that builds sandboxes on the backend under test. It is for
   * what one JVM cannot vary or survive: its environment, its locale, its death.
   */
  static ProcessBuilder jvm(Class<?> main, Object... arguments) {
    List<String> options = new ArrayList<>(List.of("-Ddev.fence.backend=" + BACKEND));
    for (String name : System.getProperties().stringPropertyNames()) {
      if (name.startsWith("dev.fence.")) {
        options.add("-D" + name + "=" + System.getProperty(name));
      }
    }
    if (Runtime.version().feature() >= 24) {
      options.add("--enable-native-access=ALL-UNNAMED");
    }
    List<String> argv = java(main, options);
    for (Object argument : arguments) {
      argv.add(argument.toString());
    }
    return new ProcessBuilder(argv);
  }
}
