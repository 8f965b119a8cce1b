package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests that run the launch path against STAND-INS, and so show nothing about confinement. */
@Timeout(120)
abstract class StandInTest {
  @TempDir(factory = ShortTempDir.class)
  Path standIns;

  @TempDir Path work;

  @BeforeEach
  void installStandIns() throws IOException {
    StandInBackend.install(standIns);
  }

  @AfterEach
  void noTempFolderIsLeft() {
    assertThat(standIns.resolve("T")).isEmptyDirectory();
  }

  Sandbox.Builder builder() {
    return StandInBackend.builder().workingDirectory(work);
  }
}
