package dev.fence.linux.launcher;

import static java.util.Objects.requireNonNull;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Arch;
import dev.fence.linux.kernel.Fs;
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
  private static @Nullable String path;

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
        int fd = Fs.sealedFile("fence-launcher", in.readAllBytes(), true);
        path = "/proc/" + ProcessHandle.current().pid() + "/fd/" + fd;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return path;
  }
}
