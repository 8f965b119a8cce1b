package dev.fence.linux.relay;

import io.netty.channel.epoll.Epoll;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Gives Netty another folder for its native library where the temp folder, to which Netty would
 * extract it, is mounted noexec. Elsewhere Netty is left to itself.
 */
final class EpollLibrary {
  private static final String WORK_FOLDER = "io.netty.native.workdir";

  private EpollLibrary() {}

  /** Call before any other use of epoll. If this fails, that use reports Netty's own error. */
  static void prepare() {
    String temp = System.getProperty("io.netty.tmpdir", System.getProperty("java.io.tmpdir"));
    if (System.getProperty(WORK_FOLDER) != null || allowsExecution(temp)) {
      return;
    }
    // Not JNA's default, in ~/.cache: a command is running by now, and many policies let it write
    // there, so it could replace the library between Netty's extracting and loading it.
    Stream.of(System.getProperty("jna.tmpdir"), System.getProperty("user.home"))
        .filter(Objects::nonNull)
        .filter(EpollLibrary::allowsExecution)
        .findFirst()
        .ifPresent(EpollLibrary::loadFrom);
  }

  private static boolean allowsExecution(String folder) {
    try {
      Path probe = Files.createTempFile(Path.of(folder), "fence-epoll-", "");
      try {
        return probe.toFile().setExecutable(true) && Files.isExecutable(probe);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException | IllegalArgumentException unusable) {
      return false;
    }
  }

  /** Netty takes the folder in no other way, and reads the property once. */
  private static void loadFrom(String folder) {
    System.setProperty(WORK_FOLDER, folder);
    try {
      Epoll.ensureAvailability();
    } finally {
      System.clearProperty(WORK_FOLDER);
    }
  }
}
