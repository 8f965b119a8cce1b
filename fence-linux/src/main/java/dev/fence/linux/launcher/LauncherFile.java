package dev.fence.linux.launcher;

import static java.util.Objects.requireNonNull;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The launcher, in a sealed file in memory. No command can replace it there, and it runs where the
 * temp folder is mounted noexec. It is the one descriptor that this library keeps open.
 */
final class LauncherFile {
  private static final String NAME = "fence-launcher";

  private static @Nullable String path;

  /** The JDK closes this when the class is unloaded, which no code of ours could. */
  @SuppressWarnings("UnusedVariable")
  private static @Nullable FileInputStream owner;

  private LauncherFile() {}

  /** Returns a path by which a child of this JVM can execute it. */
  static synchronized String path() {
    if (path == null) {
      String name = "launcher-" + requireNonNull(Arch.HOST).name().toLowerCase(Locale.ROOT);
      try (InputStream in = LauncherFile.class.getResourceAsStream(name)) {
        if (in == null) {
          throw new SandboxException(
              SandboxException.Reason.UNSUPPORTED,
              "this build of fence-linux has no "
                  + name
                  + "; build it on such a machine, or with -Prelease");
        }
        int fd = Fs.sealedFile(NAME, in.readAllBytes(), true);
        path = "/proc/" + ProcessHandle.current().pid() + "/fd/" + handOver(fd);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return path;
  }

  /** Replaces a descriptor by one that the JDK owns, and returns that one's number. */
  private static String handOver(int fd) throws IOException {
    Fs.Status file = Fs.status(fd);
    try {
      owner = new FileInputStream(Fs.pathOf(fd));
    } finally {
      Sys.close(fd);
    }
    for (String number : Fs.list("/proc/self/fd")) {
      // Reading the link first spares a stat of files on disks that may hang.
      String link = "/proc/self/fd/" + number;
      String target = Fs.readLink(Fs.AT_FDCWD, link).target();
      Fs.Status found = target != null && target.contains(NAME) ? Fs.status(link) : null;
      if (found != null && found.inode() == file.inode()) {
        return number;
      }
    }
    throw new IOException("The launcher's descriptor is not in /proc/self/fd");
  }
}
