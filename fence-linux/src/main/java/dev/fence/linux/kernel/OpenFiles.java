package dev.fence.linux.kernel;

import dev.fence.text.PathText;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Reads and copies all that there is to an open file. Failures are thrown as {@link Errno}. */
public final class OpenFiles {
  private static final int STATX_BASIC_STATS = 0x7ff;
  private static final int STATX_BTIME = 0x800;
  private static final long FICLONE = 0x40049409L;
  private static final int SEEK_SET = 0;
  private static final int SEEK_END = 2;
  private static final int SEEK_DATA = 3;
  private static final int SEEK_HOLE = 4;
  private static final int F_SETSIG = 10;
  private static final int F_SETLEASE = 1024;
  private static final int F_RDLCK = 0;
  private static final int F_UNLCK = 2;
  private static final int SIGURG = 23;
  private static final long OVERLAYFS_SUPER_MAGIC = 0x794c7630L;

  /** ext4, XFS, Btrfs, tmpfs, F2FS, ZFS and bcachefs. */
  private static final Set<Long> LASTING_INODES =
      Set.of(0xef53L, 0x58465342L, 0x9123683eL, 0x01021994L, 0xf2f52010L, 0x2fc12fc1L, 0xca451a4eL);

  /** What statx tells. Times are in nanoseconds, and the birth time is 0 where none is kept. */
  public record Details(
      int mode,
      int owner,
      int group,
      int links,
      long device,
      long inode,
      long size,
      long born,
      long modified,
      long changed) {}

  /** How well a file system's inode numbers identify its files. */
  public enum Numbering {
    LASTING,
    /** The first change copies a file up: it gets a new birth time, and leaves its other links. */
    OVERLAY,
    UNKNOWN
  }

  private OpenFiles() {}

  public static Details details(int fd) {
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(256);
      int wanted = STATX_BASIC_STATS | STATX_BTIME;
      Errno.check(Sys.call(Syscall.STATX, fd, arena.string(""), Fs.AT_EMPTY_PATH, wanted, out, 0));
      return new Details(
          arena.getInt(out + 28) & 0xffff,
          arena.getInt(out + 20),
          arena.getInt(out + 24),
          arena.getInt(out + 16),
          arena.getLong(out + 136),
          arena.getLong(out + 32),
          arena.getLong(out + 40),
          (arena.getInt(out) & STATX_BTIME) == 0 ? 0 : Fs.nanos(arena, out + 80),
          Fs.nanos(arena, out + 112),
          Fs.nanos(arena, out + 96));
    }
  }

  public static Numbering numbering(int fd) {
    long type = Fs.typeOf(Fs.pathOf(fd));
    if (type == OVERLAYFS_SUPER_MAGIC) {
      return Numbering.OVERLAY;
    }
    return LASTING_INODES.contains(type) ? Numbering.LASTING : Numbering.UNKNOWN;
  }

  /** Returns the extended attributes, with names and values as {@link PathText}. */
  public static Map<String, String> attributes(int fd) {
    String names;
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(Arena.MAX_BLOCK);
      long path = arena.string(Fs.pathOf(fd));
      // With no buffer the kernel allocates none, and most files have no attribute.
      long length = Sys.call(Syscall.LISTXATTR, path, 0, 0, 0);
      if (length == 0 || length == -Errno.EOPNOTSUPP) {
        return Map.of();
      }
      length = Sys.call(Syscall.LISTXATTR, path, out, Arena.MAX_BLOCK, 0);
      names = PathText.decode(arena.getBytes(out, Errno.check(length)));
    }
    Map<String, String> attributes = new HashMap<>();
    for (String name : names.split("\0", -1)) {
      try (Arena arena = Arena.open()) {
        long out = arena.buffer(Arena.MAX_BLOCK);
        long path = arena.string(Fs.pathOf(fd));
        long length =
            name.isEmpty()
                ? -Errno.ENODATA
                : Sys.call(Syscall.GETXATTR, path, arena.string(name), out, Arena.MAX_BLOCK);
        if (length != -Errno.ENODATA) {
          attributes.put(name, PathText.decode(arena.getBytes(out, Errno.check(length))));
        }
      }
    }
    return attributes;
  }

  /** Fills an empty file from another: by a clone, or else keeping its holes. Returns its size. */
  public static long copy(int source, int target) {
    long size = seek(source, 0, SEEK_END);
    if (size == 0 || Sys.call(Syscall.IOCTL, target, FICLONE, source, 0) == 0) {
      return size;
    }
    long at = 0;
    while (at < size) {
      long data = Sys.call(Syscall.LSEEK, source, at, SEEK_DATA, 0);
      if (data == -Errno.ENXIO) {
        break;
      }
      long end = data < 0 ? size : seek(source, data, SEEK_HOLE);
      at = Math.max(at, data);
      seek(source, at, SEEK_SET);
      seek(target, at, SEEK_SET);
      while (at < end) {
        int sent =
            Errno.check(Sys.call(Syscall.SENDFILE, target, source, 0, Math.min(end - at, 1 << 30)));
        at = sent == 0 ? end : at + sent;
      }
    }
    Errno.check(Sys.call(Syscall.FTRUNCATE, target, size));
    return size;
  }

  private static long seek(int fd, long offset, int whence) {
    long result = Sys.call(Syscall.LSEEK, fd, offset, whence, 0);
    Errno.check(Math.min(result, 0));
    return result;
  }

  /**
   * Returns false if no process has a file open or mapped for writing, which is when the kernel
   * grants a read lease.
   */
  public static boolean mayHaveWriters(int readOnly) {
    // A writer that came during the lease would raise SIGIO, which kills a JVM. SIGURG is ignored.
    Errno.check(Sys.call(Syscall.FCNTL, readOnly, F_SETSIG, SIGURG, 0));
    if (Sys.call(Syscall.FCNTL, readOnly, F_SETLEASE, F_RDLCK, 0) != 0) {
      return true;
    }
    Sys.call(Syscall.FCNTL, readOnly, F_SETLEASE, F_UNLCK, 0);
    return false;
  }
}
