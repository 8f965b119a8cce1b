package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Runs the built jar as a user would, in a home and a project folder of the test's own. */
@Timeout(180)
abstract class EndToEnd {
  record Outcome(int code, String out, String err) {
    Outcome exits(int expected) {
      assertThat(code).as("stdout: %s%nstderr: %s", out, err).isEqualTo(expected);
      return this;
    }
  }

  private final List<Process> started = new ArrayList<>();
  Path root;
  Path home;
  Path project;

  /** Not in /tmp, which a sandbox treats as the command's own. */
  @BeforeEach
  final void makeFolders() throws IOException {
    root = Files.createTempDirectory(Path.of("/var/tmp").toRealPath(), "cli-test-");
    home = Files.createDirectory(root.resolve("home"));
    project = Files.createDirectory(root.resolve("project"));
  }

  @AfterEach
  final void cleanUp() throws Exception {
    for (Process process : started) {
      process.destroyForcibly().waitFor();
    }
    assertThat(new ProcessBuilder("rm", "-rf", root.toString()).start().waitFor()).isZero();
  }

  static List<String> command(String... args) {
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    argv.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    argv.addAll(List.of("-jar", System.getProperty("fence.jar")));
    argv.addAll(List.of(args));
    return argv;
  }

  final ProcessBuilder inProject(List<String> argv) {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(project.toFile());
    builder.environment().clear();
    builder
        .environment()
        .putAll(Map.of("PATH", System.getenv("PATH"), "HOME", home.toString(), "LANG", "C"));
    return builder;
  }

  final Process start(ProcessBuilder builder) throws IOException {
    Process process = builder.start();
    started.add(process);
    return process;
  }

  final Outcome fence(String... args) throws Exception {
    return finish(inProject(command(args)), "");
  }

  /** Runs a shell script in which {@code "$@"} is the command. */
  final Outcome shell(String script) throws Exception {
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", script, "sh"));
    argv.addAll(command());
    return finish(inProject(argv), "");
  }

  final Outcome finish(ProcessBuilder builder, String input) throws Exception {
    Path out = root.resolve("stdout");
    Path err = root.resolve("stderr");
    builder.redirectInput(write(root.resolve("stdin"), input).toFile());
    Process process = start(builder.redirectOutput(out.toFile()).redirectError(err.toFile()));
    assertThat(process.waitFor(150, TimeUnit.SECONDS)).as("ended in time").isTrue();
    return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
