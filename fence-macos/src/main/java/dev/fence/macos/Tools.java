package dev.fence.macos;

import dev.fence.SandboxException;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** The system's programs that the backend runs, by absolute path: PATH could lead anywhere. */
record Tools(String sandboxExec, String log, String getconf, String lsof, String netstat) {
  static final Tools MAC_OS =
      new Tools(
          "/usr/bin/sandbox-exec",
          "/usr/bin/log",
          "/usr/bin/getconf",
          "/usr/sbin/lsof",
          "/usr/sbin/netstat");
  static final String PERL = "/usr/bin/perl";
  static final String TRUE = "/usr/bin/true";

  /** Returns a builder for a program that runs unconfined, so with no variable to steer it. */
  static ProcessBuilder unconfined(List<String> argv) {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(PathText.toPath("/").toFile());
    builder.environment().clear();
    return builder;
  }

  /** Runs a short-lived program, and returns its standard output. */
  static String output(String... argv) {
    try {
      Process process =
          unconfined(List.of(argv)).redirectError(ProcessBuilder.Redirect.DISCARD).start();
      process.getOutputStream().close();
      try (InputStream output = process.getInputStream()) {
        return PathText.decode(output.readAllBytes()).strip();
      } finally {
        Waiting.forExit(process);
      }
    } catch (IOException e) {
      throw failure("Could not run " + argv[0], e);
    }
  }

  static SandboxException failure(String what, Throwable cause) {
    return new SandboxException(
        SandboxException.Reason.FAILED, what + ": " + cause.getMessage(), cause);
  }
}
