package dev.fence.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TempFoldersTest {
  @Test
  void removesDeepAndLockedTreesWithoutFollowingSymlinks(@TempDir Path temp) throws IOException {
    Path kept = Files.writeString(Files.createDirectory(temp.resolve("kept")).resolve("file"), "x");
    Path doomed = temp.resolve("doomed");
    Path deep = Files.createDirectories(doomed.resolve("d/".repeat(300)));
    Files.createSymbolicLink(deep.resolve("link"), kept.getParent());
    Files.setPosixFilePermissions(deep, Set.of());

    TempFolders.remove(doomed.toString());

    assertThat(doomed).doesNotExist();
    assertThat(kept).hasContent("x");
  }
}
