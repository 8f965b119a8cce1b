package dev.fence.conformance;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What a JVM needs from its host without ever saying so. */
final class JvmInsideTest extends Conformance {
  @Test
  void tempFilesAndSelfAttachWorkByDefault() {
    Command probe =
        java(SelfAttaching.class).environment("JAVA_TOOL_OPTIONS", "-Djdk.attach.allowAttachSelf");

    Result result = sandbox().run(probe);

    assertThat(Path.of(succeeds(result))).doesNotExist();
    assertThat(serious(result)).isEmpty();
  }

  static final class SelfAttaching {
    private SelfAttaching() {}

    public static void main(String[] args) throws Exception {
      Path folder = Files.createTempDirectory("probe");
      Files.copy(Files.createTempFile("probe", ""), folder.resolve("copy"));
      // By name, so that the module does not need jdk.attach.
      Class<?> machines = Class.forName("com.sun.tools.attach.VirtualMachine");
      String self = Long.toString(ProcessHandle.current().pid());
      Object machine = machines.getMethod("attach", String.class).invoke(null, self);
      requireNonNull(machines.getMethod("getSystemProperties").invoke(machine));
      System.out.println(folder);
    }
  }

  @Test
  void javaStartsUnderDefaultDenyRead() {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");

    // On macOS, getcwd opens the directory.
    Sandbox.Builder builder = TestHost.isLinux() ? sandbox() : sandbox().allowRead(work);
    Result result = builder.defaultDenyRead().run(java.toString(), "-version");

    succeeds(result);
    assertThat(result.stderr())
        .contains(System.getProperty("java.version"))
        .doesNotContain("warning");
  }
}
