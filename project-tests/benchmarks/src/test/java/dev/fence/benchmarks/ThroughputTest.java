package dev.fence.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ThroughputTest {
  @Test
  void measuresEachPath() throws Exception {
    assertThat(
            Programs.unconfined(
                Path.of("."), Programs.java(Throughput.class, ".", ".", 8, 1).argv()))
        .containsPattern("(?s)transparent \\| [1-9].*proxy \\| [1-9].*alone \\| [1-9]");
  }
}
