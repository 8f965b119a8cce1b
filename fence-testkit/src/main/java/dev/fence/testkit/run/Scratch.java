package dev.fence.testkit.run;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** The files that one fork shares with this JVM, in a folder that only the user can enter. */
final class Scratch implements Closeable {
  /** A socket's path has at most 103 bytes on macOS. Our own part takes up to 40. */
  private static final int MAX_PARENT_LENGTH = 60;

  final Path folder;
  final Path socket;
  final Path arguments;

  /** The only part that the fork may write. */
  final Path writable;

  final Path coverage;

  Scratch() throws IOException {
    Path temp = Path.of(System.getProperty("java.io.tmpdir"));
    boolean usable =
        Files.isDirectory(temp)
            && temp.toRealPath().toString().matches("[\\w/.+-]{1," + MAX_PARENT_LENGTH + "}");
    folder = Files.createTempDirectory(usable ? temp : Path.of("/tmp"), "fence-fork").toRealPath();
    socket = folder.resolve("socket");
    arguments = folder.resolve("arguments");
    writable = folder.resolve("out");
    coverage = writable.resolve("jacoco.exec");
  }

  /** Deletes the folder. No process of the fork may live, or it could swap in a symlink. */
  @Override
  public void close() throws IOException {
    delete(folder);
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
