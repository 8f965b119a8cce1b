package dev.fence.jvm;

import dev.fence.SandboxException;
import dev.fence.task.Cleanup;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;

/** The files that one child JVM shares with this one, in a folder that only the user can enter. */
public final class ScratchFolder implements AutoCloseable {
  /** A socket's path has at most 103 bytes on macOS. Our own part takes up to 40. */
  private static final int MAX_PARENT_LENGTH = 60;

  public final Path folder;
  public final Path socket;
  public final Path arguments;

  /** Makes the folder. */
  public ScratchFolder() {
    Path temp = Path.of(System.getProperty("java.io.tmpdir"));
    try {
      boolean usable =
          Files.isDirectory(temp)
              && temp.toRealPath().toString().matches("[\\w/.+-]{1," + MAX_PARENT_LENGTH + "}");
      folder =
          Files.createTempDirectory(usable ? temp : Path.of("/tmp"), "fence-fork").toRealPath();
    } catch (IOException e) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "Cannot make a temp folder (" + e + "). Point java.io.tmpdir at a writable one.",
          e);
    }
    socket = folder.resolve("socket");
    arguments = folder.resolve("arguments");
  }

  /** Copies a file or a tree in, with its symlinks as symlinks, and returns the copy. */
  public Path copyIn(Path source) {
    try (Stream<Path> tree = Files.walk(source)) {
      Path copy = Files.createTempDirectory(folder, "").resolve("entry");
      for (Path file : (Iterable<Path>) tree::iterator) {
        if (!Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
            .isOther()) {
          Files.copy(file, copy.resolve(source.relativize(file)), LinkOption.NOFOLLOW_LINKS);
        }
      }
      return copy;
    } catch (IOException | UncheckedIOException e) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "Cannot hand " + source + " to the sandboxed JVM: " + e,
          e);
    }
  }

  /** Deletes the folder. No process of the child may live, or it could swap in a symlink. */
  @Override
  public void close() {
    Cleanup.quietly(() -> delete(folder));
  }

  private static void delete(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
        for (Path entry : entries) {
          delete(entry);
        }
      }
    }
    Files.deleteIfExists(path);
  }
}
