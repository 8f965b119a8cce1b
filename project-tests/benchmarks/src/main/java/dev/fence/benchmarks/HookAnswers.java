package dev.fence.benchmarks;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What an agent pays for each tool call: a hook's answer. */
public final class HookAnswers {
  /** The program of an empty JVM. */
  public static final class Empty {
    private Empty() {}

    public static void main(String[] args) {}
  }

  private static final String MESSAGE =
      "{\"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"npm test 2>&1 | tail -n 20\"}}";

  private HookAnswers() {}

  /** Takes a scratch folder and the top of the repository. */
  public static void main(String[] args) throws Exception {
    Path work = Files.createDirectories(Path.of(args[0], "hook-answers"));
    Files.writeString(work.resolve("message"), MESSAGE);
    String fence = Path.of(args[1], "fence").toAbsolutePath().toString();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    // With nothing else on its class path, it opens no jar.
    Path classes = Path.of(Empty.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    new InterleavedTimer()
        .add("hook", start(work, List.of(fence, "--claude-pre-tool-use", "-t", "code")))
        .add("an empty JVM", start(work, List.of(java, "-cp", "" + classes, Empty.class.getName())))
        .run(2, 21)
        .print("a hook's answer under `code`", "hook", "an empty JVM", "3");
  }

  private static InterleavedTimer.Work start(Path work, List<String> argv) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(argv)
            .directory(Files.createDirectories(work.resolve("project")).toFile())
            .redirectInput(work.resolve("message").toFile())
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.INHERIT);
    builder.environment().put("HOME", Files.createDirectories(work.resolve("home")).toString());
    return () -> {
      if (builder.start().waitFor() != 0) {
        throw new IllegalStateException(argv + " failed");
      }
    };
  }
}
