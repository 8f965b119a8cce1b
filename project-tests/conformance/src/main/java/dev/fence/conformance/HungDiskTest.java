package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Limit;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A disk that never answers holds up only its caller, and cannot keep a command from ending. */
@EnabledOnOs(OS.LINUX)
final class HungDiskTest extends Conformance {
  /** The first job hangs in the broker and the second in its own call, beyond the reach of KILL. */
  private static final String SCRIPT =
      """
      mkdir "$1" && cd "$1" && : >file || exit
      : >never-answered &
      (sleep 600 & exec 3>&1; echo never-answered >>file) &
      sleep 0.3
      echo others >"$TMPDIR/note" && cat "$TMPDIR/note"
      wait
      """;

  /** Runs where its argument is such a disk. */
  public static void main(String[] arguments) {
    Stream.of("bubblewrap", "landlock")
        .parallel()
        .forEach(
            backend -> {
              Sandbox.Builder builder =
                  Sandbox.builder()
                      .workingDirectory(Path.of(arguments[0]))
                      .allowWrite(".")
                      .backend(backend);
              try (Sandbox sandbox = builder.build();
                  Sandbox limited = builder.timeout(Duration.ofSeconds(2)).build()) {
                SandboxedProcess process = sandbox.start(sh(SCRIPT, backend + "-destroyed"));
                assertThat(process.inputReader().readLine()).isEqualTo("others");
                process.destroyForcibly();

                Result result = limited.run(sh(SCRIPT, backend + "-limited"));

                assertThat(result.limit()).as(describe(result)).contains(Limit.TIME);
                assertThat(process.waitFor()).isEqualTo(137);
                assertThat(process.inputReader().readLine()).isNull();
              } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
              }
            });
    System.out.println("ended");
  }

  /** Only root outside a container may mount, so that pass tries both backends. */
  @Test
  void timeLimitAndDestroyEndTheCommand() throws Exception {
    List<String> argv =
        new ArrayList<>(python(Resources.text("any_case_disk.py"), outside, work).argv());
    argv.addAll(TestHost.jvm(HungDiskTest.class, work).command());

    String outcome = TestHost.run(new ProcessBuilder(argv));

    assertThat(outcome)
        .endsWith(TestHost.isRoot() && !TestHost.isLikeDocker() ? "ended" : "refused");
  }
}
