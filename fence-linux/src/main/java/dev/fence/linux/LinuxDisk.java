package dev.fence.linux;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.OpenFiles;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.spi.Disk;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A disk on which every path is opened with {@code RESOLVE_NO_SYMLINKS} and then used by its
 * descriptor, so that no symlink is followed even if one appears meanwhile.
 */
final class LinuxDisk implements Disk {
  private static final long NANOS = 1_000_000_000L;
  private static final long UTIME_OMIT = (1L << 30) - 2;

  private interface Use<T> {
    T of(int fd) throws IOException;
  }

  private interface Call {
    long make(int fd, Arena arena);
  }

  private final Map<Long, OpenFiles.Numbering> numberings = new ConcurrentHashMap<>();

  private static int locate(String path) {
    try (Arena arena = Arena.open()) {
      int flags = Fs.O_PATH | Fs.O_NOFOLLOW | Fs.O_CLOEXEC;
      long how = arena.longs(flags, 0, Fs.RESOLVE_NO_SYMLINKS);
      return (int) Sys.call(Syscall.OPENAT2, Fs.AT_FDCWD, arena.string(path), how, 24);
    }
  }

  /** Uses and closes a descriptor, which may be a negated errno. */
  private static <T> T using(int fd, String path, Use<T> use) throws IOException {
    try {
      return use.of(Errno.check(fd));
    } catch (Errno e) {
      throw switch (e.number) {
        case Errno.EACCES -> new AccessDeniedException(path);
        case Errno.ENOENT -> new NoSuchFileException(path);
        case Errno.EEXIST -> new FileAlreadyExistsException(path);
        case Errno.EPERM, Errno.EOPNOTSUPP -> new NotPermittedException(path, e.getMessage());
        default -> new FileSystemException(path, null, e.getMessage());
      };
    } finally {
      Sys.close(fd);
    }
  }

  private static int call(int fd, Call call) {
    try (Arena arena = Arena.open()) {
      return Errno.check(call.make(fd, arena));
    }
  }

  private static void onFile(String path, Call call) throws IOException {
    using(locate(path), path, fd -> call(fd, call));
  }

  private static void inParent(String path, Call call) throws IOException {
    using(locate(PathText.parent(path)), path, fd -> call(fd, call));
  }

  /** Opens a regular file. A FIFO that has taken its place would never answer. */
  private static int open(String path, int flags) throws IOException {
    return using(locate(path), path, fd -> Errno.check(Fs.open(regular(fd), flags)));
  }

  private static String regular(int fd) {
    if (!Fs.status(fd).isFile()) {
      throw new Errno(Errno.EINVAL);
    }
    return Fs.pathOf(fd);
  }

  @Override
  public @Nullable Status status(String path) throws IOException {
    int located = locate(path);
    if (located == -Errno.ENOENT || located == -Errno.ENOTDIR || located == -Errno.ELOOP) {
      return null;
    }
    return using(located, path, this::status);
  }

  private Status status(int fd) {
    OpenFiles.Details file = OpenFiles.details(fd);
    OpenFiles.Numbering numbering =
        numberings.computeIfAbsent(file.device(), device -> OpenFiles.numbering(fd));
    boolean overlay = numbering == OpenFiles.Numbering.OVERLAY;
    boolean symlink = (file.mode() & 0170000) == 0120000;
    return new Status(
        new FileId(file.device(), file.inode(), overlay ? 0 : file.born()),
        numbering == OpenFiles.Numbering.LASTING || (overlay && file.links() == 1),
        file.mode(),
        file.owner(),
        file.group(),
        file.links(),
        file.size(),
        file.modified(),
        file.changed(),
        symlink ? Objects.requireNonNullElse(Fs.readLink(fd, "").target(), "") : "");
  }

  @Override
  public Map<String, String> attributes(String path) throws IOException {
    return using(locate(path), path, OpenFiles::attributes);
  }

  @Override
  public List<String> list(String folder) throws IOException {
    return using(
        locate(folder),
        folder,
        fd -> {
          List<String> names = new ArrayList<>();
          try (DirectoryStream<Path> entries = Files.newDirectoryStream(Path.of(Fs.pathOf(fd)))) {
            entries.forEach(entry -> names.add(PathText.of(entry.getFileName())));
          } catch (AccessDeniedException e) {
            throw new Errno(Errno.EACCES);
          } catch (DirectoryIteratorException e) {
            throw e.getCause();
          }
          return names;
        });
  }

  @Override
  public InputStream read(String path) throws IOException {
    return using(locate(path), path, fd -> Files.newInputStream(Path.of(regular(fd))));
  }

  @Override
  public boolean mayBeOpenForWriting(String path) {
    try {
      return using(open(path, Fs.O_RDONLY | Fs.O_NONBLOCK), path, OpenFiles::mayHaveWriters);
    } catch (IOException cannotTell) {
      return true;
    }
  }

  @Override
  public void copy(String from, String to) throws IOException {
    using(
        open(from, Fs.O_RDONLY),
        from,
        source -> using(openEmpty(to), to, target -> OpenFiles.copy(source, target)));
  }

  private int openEmpty(String path) throws IOException {
    if (status(path) != null) {
      return open(path, Fs.O_WRONLY | Fs.O_TRUNC);
    }
    int flags = Fs.O_WRONLY | Fs.O_CREAT | Fs.O_EXCL | Fs.O_CLOEXEC;
    Call create = (fd, arena) -> Sys.call(Syscall.OPENAT, fd, name(path, arena), flags, 0600);
    return using(locate(PathText.parent(path)), path, fd -> call(fd, create));
  }

  private static long name(String path, Arena arena) {
    return arena.string(PathText.name(path));
  }

  private static long self(int fd, Arena arena) {
    return arena.string(Fs.pathOf(fd));
  }

  @Override
  public void link(String from, String to) throws IOException {
    using(
        locate(PathText.parent(from)),
        from,
        source -> {
          inParent(
              to,
              (fd, arena) ->
                  Sys.call(Syscall.LINKAT, source, name(from, arena), fd, name(to, arena), 0, 0));
          return source;
        });
  }

  @Override
  public void create(String path, Status like) throws IOException {
    inParent(
        path,
        (fd, arena) -> {
          if (like.isFolder()) {
            return Sys.call(Syscall.MKDIRAT, fd, name(path, arena), 0700, 0);
          }
          return like.isSymlink()
              ? Sys.call(Syscall.SYMLINKAT, arena.string(like.target()), fd, name(path, arena), 0)
              : Sys.call(Syscall.MKNODAT, fd, name(path, arena), like.type() | 0600, 0);
        });
  }

  @Override
  public void remove(String path) throws IOException {
    inParent(
        path,
        (fd, arena) -> {
          long result = Sys.call(Syscall.UNLINKAT, fd, name(path, arena), 0, 0);
          return result != -Errno.EISDIR
              ? result
              : Sys.call(Syscall.UNLINKAT, fd, name(path, arena), Fs.AT_REMOVEDIR, 0);
        });
  }

  @Override
  public void setPermissions(String path, int permissions) throws IOException {
    onFile(
        path,
        (fd, arena) -> Sys.call(Syscall.FCHMODAT, Fs.AT_FDCWD, self(fd, arena), permissions, 0));
  }

  @Override
  public void setOwner(String path, int owner, int group) throws IOException {
    onFile(
        path,
        (fd, arena) ->
            Sys.call(Syscall.FCHOWNAT, fd, arena.string(""), owner, group, Fs.AT_EMPTY_PATH, 0));
  }

  @Override
  public void setModified(String path, long nanos) throws IOException {
    inParent(
        path,
        (fd, arena) -> {
          long times =
              arena.longs(0, UTIME_OMIT, Math.floorDiv(nanos, NANOS), Math.floorMod(nanos, NANOS));
          return Sys.call(Syscall.UTIMENSAT, fd, name(path, arena), times, Fs.AT_SYMLINK_NOFOLLOW);
        });
  }

  @Override
  public void setAttribute(String path, String name, @Nullable String value) throws IOException {
    onFile(
        path,
        (fd, arena) -> {
          if (value == null) {
            return Sys.call(Syscall.REMOVEXATTR, self(fd, arena), arena.string(name));
          }
          byte[] bytes = PathText.encode(value);
          return Sys.call(
              Syscall.SETXATTR,
              self(fd, arena),
              arena.string(name),
              arena.bytes(bytes),
              bytes.length,
              0,
              0);
        });
  }
}
