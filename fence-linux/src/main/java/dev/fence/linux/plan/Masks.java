package dev.fence.linux.plan;

import dev.fence.linux.kernel.Fs;
import java.util.List;

/** What is mounted over a hidden file. */
public final class Masks {
  /**
   * A file that nobody can read, and of which access(2) says so too: git stops at a settings file
   * if the two disagree. Only a sysctl refuses even root, and on a read-only mount it is inert.
   * {@code /dev/null} on a nodev mount passes access(2), and fails only to open.
   */
  public static final String FILE = unreadableFile();

  private Masks() {}

  private static String unreadableFile() {
    for (String path : List.of("/proc/sys/vm/compact_memory", "/proc/sys/vm/drop_caches")) {
      Fs.Status status = Fs.linkStatus(path);
      if (status != null && (status.mode() & 0777) == 0200 && Fs.isProc(path)) {
        return path;
      }
    }
    return "/dev/null";
  }
}
