package dev.fence.conformance;

import static dev.fence.conformance.Conformance.sh;
import static dev.fence.conformance.Conformance.succeeds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs commands while the temp folders are full. {@code scripts/load} mounts tiny ones for it. */
final class FullTemp {
  private static final List<Path> FOLDERS = List.of(Path.of("/tmp"), Path.of("/dev/shm"));
  private static final int MOST_BYTES = 4 << 20;
  private static final Command WRITE = sh("echo > refused; echo text > \"$TMPDIR/file\"");

  private FullTemp() {}

  public static void main(String[] args) throws IOException {
    for (Path folder : FOLDERS) {
      assertThat(Files.getFileStore(folder).getTotalSpace())
          .as("the size of %s, which is about to be filled", folder)
          .isLessThan(MOST_BYTES);
    }
    List<Path> filling = new ArrayList<>();
    for (Path folder : FOLDERS) {
      Path big = folder.resolve("big");
      filling.add(big);
      assertThatThrownBy(() -> Files.write(big, new byte[MOST_BYTES]))
          .hasMessageContaining("No space");
    }
    attempt("no free block");
    for (Path folder : FOLDERS) {
      assertThatThrownBy(
              () -> {
                while (true) {
                  filling.add(Files.createTempFile(folder, "", ""));
                }
              })
          .hasMessageContaining("No space");
    }
    attempt("no free inode");

    for (Path file : filling) {
      Files.delete(file);
    }
    Sandbox.builder().run(sh("head -c \"$1\" /dev/zero > \"$TMPDIR/big\"", MOST_BYTES));
    succeeds(Sandbox.builder().run(WRITE));
    FOLDERS.forEach(folder -> assertThat(folder).isEmptyDirectory());
    System.out.println("with room again: works, and nothing is left");
  }

  private static void attempt(String state) {
    try {
      Result result = Sandbox.builder().run(WRITE);
      assertThat(result.violations()).isNotEmpty();
      System.out.println(state + ": the command ran, with exit code " + result.exitCode());
    } catch (SandboxException e) {
      System.out.println(state + ": " + e.getMessage());
      assertThat(e).hasMessageContaining("No space");
    }
    assertThat(Path.of("refused")).doesNotExist();
  }
}
