package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The programs that lie beside the suite's classes. */
final class Resources {
  private Resources() {}

  static String text(String name) {
    try (InputStream in = requireNonNull(Resources.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Compiles a C program into a folder, and returns the executable. */
  static Path compile(String name, Path folder) throws IOException, InterruptedException {
    Path source = Files.writeString(folder.resolve(name + ".c"), text(name + ".c"));
    Path program = folder.resolve(name);
    TestHost.run("gcc", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", "" + program, "" + source);
    return program;
  }
}
