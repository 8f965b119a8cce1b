package dev.fence.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A folder to work in under the template {@code code}, and the ways to run a job there. */
final class Project implements AutoCloseable {
  static final List<String> BACKENDS = List.of("bubblewrap", "landlock");
  static final String PLAIN = "no sandbox";
  static final String ONLY_TRAPPED = "empty supervisor";

  /** Prints the microseconds that its first argument takes. The launch has rows of its own. */
  private static final String TIMER =
      "start=${EPOCHREALTIME/./}; eval \"$1\" >/dev/null || exit; echo $((${EPOCHREALTIME/./} - start))";

  final Path folder;
  private final List<Sandbox> open = new ArrayList<>();
  private final @Nullable SandboxRuntime peer;

  /** Makes a git repository of this name in the home folder. */
  Project(String name) throws Exception {
    this(name, SandboxRuntime.find().orElse(null));
  }

  /** The same, with a peer to compare or with none. */
  Project(String name, @Nullable SandboxRuntime peer) throws Exception {
    folder = Files.createDirectory(Path.of(System.getProperty("user.home"), name));
    shell("git init -q");
    this.peer = peer;
  }

  /** Adds 5,000 small files in 100 folders, below {@code tree}. */
  Project withTree() throws IOException {
    for (int i = 0; i < 5000; i++) {
      write("tree/d" + i / 50 + "/f" + i + ".txt", ("line " + i + "\n").repeat(40));
    }
    return this;
  }

  void write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).resolve("..").normalize());
    Files.writeString(folder.resolve(name), text);
  }

  void shell(String script) throws Exception {
    Programs.unconfined(folder, List.of("bash", "-ec", script));
  }

  /** Builds a C program of the benchmarks in this folder. */
  Project withProgram(String name) throws Exception {
    try (InputStream source = requireNonNull(Project.class.getResourceAsStream(name + ".c"))) {
      Files.copy(source, folder.resolve(name + ".c"));
    }
    shell("gcc -O2 -Wall -Wextra -Werror -pthread -o " + name + " " + name + ".c");
    return this;
  }

  Sandbox.Builder underCode(String backend) {
    return Sandbox.builder()
        .workingDirectory(folder)
        .policy(Policy.template("code"))
        .backend(backend);
  }

  /** Builds a sandbox that is closed with the project. */
  Sandbox build(Sandbox.Builder builder) {
    Sandbox sandbox = builder.build();
    open.add(sandbox);
    return sandbox;
  }

  static String run(Sandbox sandbox, List<String> argv) {
    Result result = sandbox.run(Command.of(argv));
    if (result.exitCode() != 0) {
      throw new IllegalStateException(result + "\n" + result.stdout() + result.stderr());
    }
    return result.stdout();
  }

  Optional<SandboxRuntime> peer() {
    return Optional.ofNullable(peer);
  }

  /** Returns a timer with a job in it, run with no sandbox. */
  InterleavedTimer timer(String job) {
    return new InterleavedTimer()
        .addTimed(PLAIN, () -> nanos(Programs.unconfined(folder, timed(job))));
  }

  InterleavedTimer.TimedWork confined(Sandbox.Builder builder, String job) {
    Sandbox sandbox = build(builder);
    return () -> nanos(run(sandbox, timed(job)));
  }

  /**
   * Runs a job under passer.c, which shows what the traps alone cost on this machine.
   *
   * @param trapped {@code reads} or {@code writes}
   */
  InterleavedTimer.TimedWork onlyTrapped(String trapped, String job) {
    List<String> argv = new ArrayList<>(List.of("./passer", trapped));
    argv.addAll(timed(job));
    return () -> nanos(Programs.unconfined(folder, argv));
  }

  /** Times a job with quiet reads on each backend and under the peer, and prints the rows. */
  void compare(String label, String job, int rounds, String... targets) throws Exception {
    InterleavedTimer timer = timer(job);
    BACKENDS.forEach(
        backend -> timer.addTimed(backend, confined(underCode(backend).quietReads(), job)));
    peer()
        .ifPresent(
            found ->
                timer.addTimed(
                    SandboxRuntime.NAME,
                    () -> nanos(Programs.unconfined(folder, found.wrap(timed(job))))));
    timer.run(1, rounds);
    for (int i = 0; i < BACKENDS.size(); i++) {
      timer.print(
          label + ", " + BACKENDS.get(i), BACKENDS.get(i), PLAIN, targets[i % targets.length]);
    }
    peer()
        .ifPresent(
            found ->
                timer.print(label + ", " + SandboxRuntime.NAME, SandboxRuntime.NAME, PLAIN, ""));
  }

  private static List<String> timed(String job) {
    return List.of("bash", "-c", TIMER, "bash", job);
  }

  private static long nanos(String output) {
    return 1000 * Long.parseLong(output.strip());
  }

  @Override
  public void close() throws IOException {
    open.forEach(Sandbox::close);
    if (peer != null) {
      peer.close();
    }
  }
}
