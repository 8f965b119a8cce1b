package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Allowed file calls give the same results, errors, modes and tree inside as outside. */
@EnabledOnOs(OS.LINUX)
class SameAsOutsideTest extends Conformance {
  private static final int SEEDS = Integer.getInteger("dev.fence.conformance.seeds", 2);
  private static final int CALLS = 1500;

  /** With the glob the broker performs every open, and with none only those that change a file. */
  @ParameterizedTest
  @ValueSource(strings = {"**/.env", "/absent.test"})
  void randomCallsEndAlike(String deny) throws Exception {
    String leftOut = TestHost.movesBetweenFolders() ? "" : "link linkfd rename renameat2";
    for (int round = 0; round < SEEDS; round++) {
      int seed = 2 * round + (deny.startsWith("/") ? 1 : 0);
      Command calls = python(Resources.text("random_calls.py"), seed, CALLS, leftOut);
      // Two levels down, since an exchange can take a path with ".." that far up.
      Path there = folder(outside.resolve(seed + "/up/top"));
      Path here = folder(work.resolve(seed + "/up/top"));

      String expected = TestHost.run(new ProcessBuilder(calls.argv()).directory(there.toFile()));
      Result result = writable().denyRead(deny).run(calls.directory(here));

      assertThat(succeeds(result).lines())
          .as("seed %d", seed)
          .hasSizeGreaterThan(CALLS)
          .containsExactlyElementsOf(expected.lines().toList());
      assertThat(serious(result)).as("seed %d", seed).isEmpty();
    }
  }
}
