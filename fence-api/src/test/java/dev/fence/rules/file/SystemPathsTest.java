package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemPathsTest {
  @Test
  void theSelectedXcodeCountsWholeUnderAnyName(@TempDir Path folder) throws IOException {
    Path bundle = folder.toRealPath().resolve("Xcode_16.4.app");
    Path tools = Files.createDirectories(bundle.resolve("Contents/Developer"));
    Path link = Files.createSymbolicLink(folder.resolve("selected"), tools);

    assertThat(SystemPaths.selectedXcode(link.toString())).containsExactly(bundle.toString());
    assertThat(SystemPaths.selectedXcode(folder + "/absent")).isEmpty();
  }
}
