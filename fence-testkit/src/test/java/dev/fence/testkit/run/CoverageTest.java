package dev.fence.testkit.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class CoverageTest {
  @Test
  void coverageGoesToTheForksOwnFileWithItsOtherSettings() {
    String agent = "-javaagent:/lib/org.jacoco.agent-runtime.jar=";

    assertThat(
            Coverage.redirected(
                agent + "destfile=/a,b.exec,append=false,includes=x.*", Path.of("/f")))
        .isEqualTo(agent + "destfile=/f,includes=x.*");
  }
}
