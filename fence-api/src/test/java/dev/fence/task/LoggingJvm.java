package dev.fence.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.spi.SLF4JServiceProvider;

/** Runs a main class in a JVM of its own, since SLF4J chooses its provider once. */
public final class LoggingJvm {
  private LoggingJvm() {}

  /** Returns all that is printed when {@link PrintingProvider} is installed in a folder. */
  public static List<String> withProvider(Class<?> main, Path folder) throws Exception {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(
        services.resolve(SLF4JServiceProvider.class.getName()), PrintingProvider.class.getName());
    return run(main, locationOf(Logger.class), folder.toString());
  }

  /** Returns all that is printed with only Fence, the tests and these entries on the class path. */
  static List<String> run(Class<?> main, String... libraries) throws Exception {
    List<String> path = new ArrayList<>(List.of(locationOf(main), locationOf(Log.class)));
    path.addAll(List.of(libraries));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder jvm =
        new ProcessBuilder(java, "-cp", String.join(File.pathSeparator, path), main.getName());
    jvm.environment().clear();
    Process process = jvm.redirectErrorStream(true).start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return printed.lines().toList();
  }

  static String locationOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}
