package dev.fence.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.Command;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The programs that the benchmarks run. */
final class Programs {
  private Programs() {}

  /** Runs a program with no sandbox and no input, and returns its output. It must succeed. */
  public static String unconfined(Path directory, List<String> argv)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(argv)
            .directory(directory.toFile())
            .redirectError(Redirect.INHERIT)
            .start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(argv + " failed: " + output);
    }
    return output;
  }

  /** Returns the command that runs a class of the benchmarks in a JVM of its own. */
  public static Command java(Class<?> main, Object... arguments) {
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    argv.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    for (Object argument : arguments) {
      argv.add(argument.toString());
    }
    return Command.of(argv);
  }
}
