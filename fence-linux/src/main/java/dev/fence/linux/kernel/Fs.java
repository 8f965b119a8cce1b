package dev.fence.linux.kernel;

import static java.util.Objects.requireNonNull;

import com.sun.jna.platform.linux.Fcntl;
import dev.fence.text.PathText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** File calls on {@link PathText} and raw descriptors. */
public final class Fs {
  public static final int PATH_MAX = 4096;
  public static final int AT_FDCWD = -100;
  public static final int AT_SYMLINK_NOFOLLOW = 0x100;
  public static final int AT_REMOVEDIR = 0x200;
  public static final int AT_SYMLINK_FOLLOW = 0x400;
  public static final int AT_EMPTY_PATH = 0x1000;
  public static final int O_ACCMODE = 3;
  public static final int O_RDONLY = Fcntl.O_RDONLY;
  public static final int O_WRONLY = Fcntl.O_WRONLY;
  public static final int O_CREAT = Fcntl.O_CREAT;
  public static final int O_EXCL = Fcntl.O_EXCL;
  public static final int O_TRUNC = Fcntl.O_TRUNC;
  public static final int O_APPEND = Fcntl.O_APPEND;
  public static final int O_NONBLOCK = Fcntl.O_NONBLOCK;
  public static final int O_CLOEXEC = Fcntl.O_CLOEXEC;
  public static final int O_PATH = Fcntl.O_PATH;

  /** JNA Platform has only the value for x86-64. */
  public static final int O_NOFOLLOW = Arch.HOST == Arch.AARCH64 ? 0x8000 : 0x20000;

  /** The bit that O_TMPFILE adds to O_DIRECTORY. */
  public static final int O_TMPFILE = Fcntl.__O_TMPFILE;

  public static final int RENAME_NOREPLACE = 1;
  public static final int RENAME_EXCHANGE = 2;
  public static final int RESOLVE_NO_SYMLINKS = 4;
  public static final int RESOLVE_IN_ROOT = 0x10;
  public static final int LOCK_SH = 1;
  public static final int LOCK_EX = 2;
  public static final int LOCK_NB = 4;
  public static final int F_GETFL = 3;
  public static final int F_SETFL = 4;
  public static final int F_SETOWN = 8;
  public static final int F_SETOWN_EX = 15;

  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int F_ADD_SEALS = 1033;
  private static final int ALL_SEALS = 0xf;
  private static final int MFD_CLOEXEC_AND_SEALING = 3;
  private static final int MFD_EXEC = 0x10;
  private static final int STATX_WANTED = 0x7ff | 0x800 | 0x1000; // basic, birth time, mount id
  private static final int STATX_BLOCK = 512;
  private static final int PROC_SUPER_MAGIC = 0x9fa0;
  private static final int TMPFS_MAGIC = 0x01021994;

  /** What statx tells. Times are in nanoseconds, and the birth time is 0 where none is kept. */
  public record Status(
      int mode,
      int links,
      long device,
      long inode,
      long mount,
      long born,
      long modified,
      long allocated) {
    public boolean isFile() {
      return (mode & 0xf000) == 0x8000;
    }

    public boolean isFolder() {
      return (mode & 0xf000) == 0x4000;
    }

    public boolean isSymlink() {
      return (mode & 0xf000) == 0xa000;
    }

    public boolean isSocket() {
      return (mode & 0xf000) == 0xc000;
    }

    /** Returns whether its file system has a device with a major number. */
    public boolean isOnBlockDevice() {
      return (int) device != 0;
    }

    /** Returns whether both are one file, reached through one mount. */
    public boolean isSameAs(@Nullable Status other) {
      return other != null
          && inode == other.inode
          && device == other.device
          && mount == other.mount;
    }
  }

  private Fs() {}

  /** Returns the status of a path, or null if it cannot be had. */
  public static @Nullable Status status(int folder, String path, int flags) {
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(256);
      if (Sys.call(Syscall.STATX, folder, arena.string(path), flags, STATX_WANTED, out, 0) < 0) {
        return null;
      }
      return new Status(
          arena.getInt(out + 28) & 0xffff,
          arena.getInt(out + 16),
          arena.getLong(out + 136),
          arena.getLong(out + 32),
          arena.getLong(out + 144),
          (arena.getInt(out) & 0x800) == 0 ? 0 : nanos(arena, out + 80),
          nanos(arena, out + 112),
          arena.getLong(out + 48) * STATX_BLOCK);
    }
  }

  /** Returns the status of what a host path leads to, or null. */
  public static @Nullable Status status(String path) {
    return status(AT_FDCWD, path, 0);
  }

  /** Returns the status of an open file. */
  public static Status status(int fd) {
    return requireNonNull(status(fd, "", AT_EMPTY_PATH));
  }

  /** Returns the status of a host path itself, even if it is a symlink, or null. */
  public static @Nullable Status linkStatus(String path) {
    return status(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
  }

  static long nanos(Arena arena, long timestamp) {
    return arena.getLong(timestamp) * 1_000_000_000L + arena.getInt(timestamp + 8);
  }

  /** What readlinkat tells: the target, or else an error, which is EINVAL for any other file. */
  public record Link(@Nullable String target, int error) {}

  /** Reads a symlink. */
  public static Link readLink(int folder, String path) {
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(PATH_MAX);
      int length = (int) Sys.call(Syscall.READLINKAT, folder, arena.string(path), out, PATH_MAX);
      return length < 0
          ? new Link(null, -length)
          : new Link(PathText.decode(arena.getBytes(out, length)), 0);
    }
  }

  /** Opens a host path. Returns the descriptor or the negated errno. */
  public static int open(String path, int flags) {
    try (Arena arena = Arena.open()) {
      return (int) Sys.call(Syscall.OPENAT, AT_FDCWD, arena.string(path), flags | O_CLOEXEC, 0666);
    }
  }

  /** Returns a copy of a descriptor, with at least this number. Throws. */
  public static int duplicate(int fd, int lowest) {
    return Errno.check(Sys.call(Syscall.FCNTL, fd, F_DUPFD_CLOEXEC, lowest, 0));
  }

  /** Returns the reading and the writing end of a new pipe. Throws. */
  public static int[] pipe() {
    try (Arena arena = Arena.open()) {
      long ends = arena.buffer(8);
      Errno.check(Sys.call(Syscall.PIPE2, ends, O_CLOEXEC));
      return new int[] {arena.getInt(ends), arena.getInt(ends + 4)};
    }
  }

  /** Gets an O_PATH descriptor for a path below a root, refusing every symlink on the way. */
  public static int locate(int root, String path) {
    return openInRoot(root, path, RESOLVE_NO_SYMLINKS);
  }

  /** Gets an O_PATH descriptor for what a path leads to for a process that has this root. */
  public static int follow(int root, String path) {
    return openInRoot(root, path, 0);
  }

  private static int openInRoot(int root, String path, int resolve) {
    try (Arena arena = Arena.open()) {
      long how = arena.longs(O_PATH | O_CLOEXEC, 0, resolve | RESOLVE_IN_ROOT);
      return (int) Sys.call(Syscall.OPENAT2, root, arena.string(path), how, 24);
    }
  }

  /** Removes anything but a folder. Returns whether that worked. */
  public static boolean unlink(int parent, String name) {
    return unlinkat(parent, name, 0);
  }

  /** Removes a folder if it is empty. Returns whether that worked. */
  public static boolean removeFolder(int parent, String name) {
    return unlinkat(parent, name, AT_REMOVEDIR);
  }

  private static boolean unlinkat(int parent, String name, int flags) {
    try (Arena arena = Arena.open()) {
      return Sys.call(Syscall.UNLINKAT, parent, arena.string(name), flags, 0) == 0;
    }
  }

  /** Returns whether a host path leads into a proc file system. */
  public static boolean isProc(String path) {
    return typeOf(path) == PROC_SUPER_MAGIC;
  }

  /** Returns whether a host path leads into a file system that lives in memory. */
  public static boolean isInMemory(String path) {
    return typeOf(path) == TMPFS_MAGIC;
  }

  /** Returns the magic number of the file system that a host path leads into, or 0. */
  static long typeOf(String path) {
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(128);
      return Sys.call(Syscall.STATFS, arena.string(path), out) == 0 ? arena.getLong(out) : 0;
    }
  }

  /** Returns the path by which this JVM reaches one of its descriptors. */
  public static String pathOf(int fd) {
    return "/proc/self/fd/" + fd;
  }

  /** Reads a small file, as {@link PathText}. Returns nothing of one that cannot be read. */
  public static String read(String path) {
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
      return "";
    }
    try (Arena arena = Arena.open()) {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      long buffer = arena.buffer(Arena.MAX_BLOCK);
      for (long n; (n = Sys.call(Syscall.READ, fd, buffer, Arena.MAX_BLOCK, 0)) > 0; ) {
        all.writeBytes(arena.getBytes(buffer, (int) n));
      }
      return PathText.decode(all.toByteArray());
    } finally {
      Sys.close(fd);
    }
  }

  /** Writes to an existing file in one call. Returns whether that worked. */
  public static boolean write(String path, String text) {
    int fd = open(path, O_WRONLY);
    try (Arena arena = Arena.open()) {
      return fd >= 0 && Sys.call(Syscall.WRITE, fd, arena.string(text), text.length(), 0) > 0;
    } finally {
      Sys.close(fd);
    }
  }

  /** Returns the names in a folder, or null if it cannot be listed or has more than a limit. */
  public static @Nullable List<String> list(String folder, int limit) {
    List<String> names = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(PathText.toPath(folder))) {
      for (Path entry : entries) {
        if (names.size() == limit) {
          return null;
        }
        names.add(PathText.of(entry.getFileName()));
      }
      return names;
    } catch (IOException | DirectoryIteratorException e) {
      return null;
    }
  }

  /** Returns the names in a folder, or none if it cannot be listed. */
  public static List<String> list(String folder) {
    return Objects.requireNonNullElse(list(folder, Integer.MAX_VALUE), List.of());
  }

  /** Makes a file in memory that nobody can change, and returns its descriptor. */
  public static int sealedFile(String name, byte[] content, boolean executable) {
    int fd;
    try (Arena arena = Arena.open()) {
      int flags = MFD_CLOEXEC_AND_SEALING | (executable ? MFD_EXEC : 0);
      long made = Sys.call(Syscall.MEMFD_CREATE, arena.string(name), flags);
      if (made == -Errno.EINVAL) { // MFD_EXEC came with 6.3.
        made = Sys.call(Syscall.MEMFD_CREATE, arena.string(name), MFD_CLOEXEC_AND_SEALING);
      }
      fd = Errno.check(made);
    }
    try {
      int done = 0;
      while (done < content.length) {
        byte[] part =
            Arrays.copyOfRange(content, done, Math.min(content.length, done + Arena.MAX_BLOCK));
        try (Arena arena = Arena.open()) {
          done += Errno.check(Sys.call(Syscall.WRITE, fd, arena.bytes(part), part.length, 0));
        }
      }
      Errno.check(Sys.call(Syscall.FCNTL, fd, F_ADD_SEALS, ALL_SEALS, 0));
      return fd;
    } catch (Errno e) {
      Sys.close(fd);
      throw e;
    }
  }
}
