package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Spawn;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.task.Cleanup;
import java.util.ArrayList;
import java.util.List;

/** Runs the launcher's program for one of the small jobs in follow.c. */
public final class LauncherJob {
  private LauncherJob() {}

  /** Starts a job with no streams and this as its descriptor 3, and returns its process id. */
  public static int start(List<String> arguments, int descriptor) {
    List<String> argv = new ArrayList<>(List.of("fence-follower"));
    argv.addAll(arguments);
    try (Cleanup copies = new Cleanup()) {
      int nothing =
          LauncherProcess.handOver(Errno.check(Fs.open("/dev/null", Fs.O_RDONLY)), copies);
      int given = LauncherProcess.handOver(Fs.duplicate(descriptor, 0), copies);
      return Spawn.start(LauncherFile.path(), argv, nothing, nothing, nothing, given);
    }
  }

  /** Waits for a job to end. Returns 0, or the errno with which it failed. */
  public static int await(int pid) {
    try (Arena arena = Arena.open()) {
      long out = arena.longs(0);
      long reaped = Sys.call(Syscall.WAIT4, pid, out);
      int status = arena.getInt(out);
      if (reaped < 0) {
        return (int) -reaped;
      }
      return (status & 0x7f) != 0 ? Errno.EINTR : status >> 8;
    }
  }
}
