package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Read rules that hold without reports. */
final class QuietReadsTest extends Conformance {
  private final Path key = file(outside.resolve("secret/key"), "secret");

  @Test
  void refusedReadsAreNotReportedUnlessReportsAreAskedForToo() {
    Command read = sh("cat \"$1\"", key);

    for (String rule : new String[] {key.toString(), outside + "/*/key"}) {
      Sandbox.Builder builder = sandbox().denyRead(rule);
      reported(fails(builder.run(read)), Violation.Kind.READ, key);
      quiet(fails(builder.quietReads().run(read)));
      reported(fails(builder.reportReads().run(read)), Violation.Kind.READ, key);
    }
    assertThat(succeeds(sandbox().quietReads().run(read))).isEqualTo("secret");
  }

  @Test
  void refusedWritesAreStillReported() {
    Sandbox.Builder builder = sandbox().denyRead(key).quietReads();

    reported(fails(builder.run("touch", "new")), Violation.Kind.WRITE, work.resolve("new"));
  }
}
