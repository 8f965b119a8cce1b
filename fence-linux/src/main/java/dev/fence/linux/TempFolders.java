package dev.fence.linux;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.rules.file.RealPath;
import dev.fence.task.Cleanup;
import dev.fence.text.PathText;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Makes and removes the temp folders that a command has on the host. */
final class TempFolders {
  private static final int OWNER_ONLY = 0700;

  /** Deeper folders are first moved to the top, so that no depth exhausts the stack. */
  private static final int MAX_DEPTH = 64;

  private TempFolders() {}

  /** Makes a folder that only this user can enter, and returns its real path. */
  static String create(long random) {
    String problem = "";
    for (String parent : List.of("/tmp", System.getProperty("java.io.tmpdir"), "/dev/shm")) {
      String folder =
          PathText.child(RealPath.onHost("/", parent).path(), "fence-" + Long.toHexString(random));
      try (Arena arena = Arena.open()) {
        long result = Sys.call(Syscall.MKDIRAT, Fs.AT_FDCWD, arena.string(folder), OWNER_ONLY, 0);
        if (result == 0) {
          return folder;
        }
        problem = problem.isEmpty() ? Errno.describe((int) -result) : problem;
      }
    }
    throw new SandboxException(
        SandboxException.Reason.FAILED,
        "Cannot make the command's temp folder in /tmp: "
            + problem
            + ". Point java.io.tmpdir at a writable folder.");
  }

  /** Makes such a folder, and has it removed at a clean-up. */
  static String createUntil(Cleanup cleanup) {
    String folder = create(Entropy.next());
    cleanup.add(() -> remove(folder));
    return folder;
  }

  /** Removes a tree by descriptors, so that a symlink put in its place leads nowhere. */
  static void remove(String path) {
    if (Fs.removeFolder(Fs.AT_FDCWD, path) || Fs.unlink(Fs.AT_FDCWD, path)) {
      return;
    }
    int top = openFolder(Fs.AT_FDCWD, path);
    if (top >= 0) {
      boolean moved = true;
      while (moved) {
        moved = empty(top, top, 0);
      }
      Sys.close(top);
      Fs.removeFolder(Fs.AT_FDCWD, path);
    }
  }

  /** Returns whether anything was moved to the top instead of being removed. */
  private static boolean empty(int top, int folder, int depth) {
    boolean moved = false;
    for (String name : Fs.list(Fs.pathOf(folder))) {
      int child = Fs.unlink(folder, name) ? -1 : openFolder(folder, name);
      if (child < 0) {
        continue;
      }
      moved |= depth < MAX_DEPTH ? empty(top, child, depth + 1) : moveUp(folder, name, top);
      Sys.close(child);
      Fs.removeFolder(folder, name);
    }
    return moved;
  }

  private static boolean moveUp(int folder, String name, int top) {
    try (Arena arena = Arena.open()) {
      String fresh = Long.toHexString(ThreadLocalRandom.current().nextLong());
      return Sys.call(Syscall.RENAMEAT, folder, arena.string(name), top, arena.string(fresh)) == 0;
    }
  }

  /** Opens a folder and gives us back the rights to it, which the command may have taken away. */
  private static int openFolder(int parent, String name) {
    try (Arena arena = Arena.open()) {
      int flags = Fs.O_PATH | Fs.O_NOFOLLOW | Fs.O_CLOEXEC;
      int fd = (int) Sys.call(Syscall.OPENAT, parent, arena.string(name), flags, 0);
      if (fd >= 0 && !Fs.status(fd).isFolder()) {
        Sys.close(fd);
        return -1;
      }
      Sys.call(Syscall.FCHMODAT, Fs.AT_FDCWD, arena.string(Fs.pathOf(fd)), OWNER_ONLY, 0);
      return fd;
    }
  }
}
