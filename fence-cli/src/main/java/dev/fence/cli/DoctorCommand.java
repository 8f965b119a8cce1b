package dev.fence.cli;

import dev.fence.Enforcement;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Show how each backend holds each protection here, or why it cannot run.")
final class DoctorCommand implements Callable<Integer> {
  private static final long ANY_SIZE = 1L << 30;

  @Option(names = "--backend", paramLabel = "NAME", description = "Examine only this backend.")
  @Nullable String backend;

  DoctorCommand(@Nullable String backend) {
    this.backend = backend;
  }

  @Override
  public Integer call() {
    String system = System.getProperty("os.name");
    List<String> names =
        system.startsWith("Mac") ? List.of("seatbelt") : List.of("bubblewrap", "landlock");
    Console.print(
        String.format(
            "%s %s, %s, Java %s",
            system,
            System.getProperty("os.version"),
            System.getProperty("os.arch"),
            Runtime.version()));
    for (String name : backend == null ? names : List.of(backend)) {
      Console.print("\n" + describe(Sandbox.builder().backend(name), name));
    }
    try {
      Sandbox.Builder chosen = Sandbox.builder();
      String name = enforcement(backend == null ? chosen : chosen.backend(backend)).backend();
      Console.print("\nCommands run under " + name + ".");
      return Exit.OK;
    } catch (SandboxException e) {
      Console.print("\nNo command can run under the default policy.");
      return Exit.FAILURE;
    }
  }

  private static String describe(Sandbox.Builder builder, String name) {
    Enforcement plain;
    try {
      plain = enforcement(builder);
    } catch (SandboxException e) {
      return "backend: " + name + "\n" + e.getMessage();
    }
    // A limit that nobody asks for has nothing to show.
    builder.timeout(Duration.ofHours(1)).limitOutput(ANY_SIZE).limitFileSize(ANY_SIZE);
    builder.limitMemory(ANY_SIZE).limitProcesses(100).limitCpus(1);
    builder.limitCpuTime(Duration.ofHours(1)).limitDisk(ANY_SIZE);
    try {
      return enforcement(builder).toString();
    } catch (SandboxException e) {
      return plain + "\nWith limits: " + e.getMessage();
    }
  }

  private static Enforcement enforcement(Sandbox.Builder builder) {
    try (Sandbox sandbox = builder.build()) {
      return sandbox.enforcement();
    }
  }
}
