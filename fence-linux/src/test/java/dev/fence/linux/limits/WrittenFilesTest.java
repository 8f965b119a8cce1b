package dev.fence.linux.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class WrittenFilesTest {
  @Test
  void lastMeasureCountsAFileWhoseOutcomeIsYetToCome(@TempDir Path folder) throws IOException {
    Path late = folder.resolve("late");
    Path failed = folder.resolve("failed");
    try (WrittenFiles files = new WrittenFiles(Set::of)) {
      files.expect(late.toString());
      files.expect(failed.toString());
      files.unchanged(failed.toString());
      Files.write(late, new byte[1 << 20]);
      Files.write(failed, new byte[2 << 20]);

      files.measure(Set.of());

      assertThat(files.disk()).isBetween(1L << 20, (2L << 20) - 1);
    }
  }
}
