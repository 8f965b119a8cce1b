package dev.fence.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The exit code of a program, and all that it printed. */
record ProgramRun(int exitCode, String output) {
  static ProgramRun git(String... arguments) throws IOException {
    return run(Path.of("."), List.of("git"), List.of(arguments));
  }

  /** Runs the jar of this build. */
  static ProgramRun fence(Path directory, List<String> arguments) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String jar = Path.of("fence-cli/target/fence.jar").toAbsolutePath().toString();
    return run(
        directory,
        List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", jar),
        arguments);
  }

  private static ProgramRun run(Path directory, List<String> program, List<String> arguments)
      throws IOException {
    List<String> argv = new ArrayList<>(program);
    argv.addAll(arguments);
    Process process =
        new ProcessBuilder(argv).directory(directory.toFile()).redirectErrorStream(true).start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new ProgramRun(process.onExit().join().exitValue(), output);
  }
}
