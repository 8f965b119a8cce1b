package dev.fence.spi;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A disk through the JDK alone, for macOS. It looks for symlinks on the way before each call rather
 * than within it, which is enough for an undo, since no command runs then.
 */
public final class PortableDisk implements Disk {
  private static final int FIFO = 0010000;
  private static final int SOCKET = 0140000;

  private interface OwnerCall {
    void make(Path path) throws IOException;
  }

  /** Returns a path that has only folders above it. */
  private static Path direct(String path) throws IOException {
    Path file = PathText.toPath(path);
    Path parent = file.getParent();
    if (parent != null) {
      Path at = requireNonNull(file.getRoot());
      for (Path name : parent) {
        at = at.resolve(name);
        if (!(Boolean) Files.getAttribute(at, "isDirectory", NOFOLLOW_LINKS)) {
          throw new NotDirectoryException(at.toString());
        }
      }
    }
    return file;
  }

  @Override
  public @Nullable Status status(String path) throws IOException {
    try {
      Path file = direct(path);
      Map<String, Object> all =
          Files.readAttributes(
              file, "unix:dev,ino,mode,uid,gid,nlink,size,lastModifiedTime,ctime", NOFOLLOW_LINKS);
      int mode = (int) number(all, "mode");
      return new Status(
          new FileId(number(all, "dev"), number(all, "ino"), 0),
          false,
          mode,
          (int) number(all, "uid"),
          (int) number(all, "gid"),
          (int) number(all, "nlink"),
          number(all, "size"),
          number(all, "lastModifiedTime"),
          number(all, "ctime"),
          (mode & 0170000) == 0120000 ? PathText.of(Files.readSymbolicLink(file)) : "");
    } catch (NoSuchFileException | NotDirectoryException absent) {
      return null;
    }
  }

  private static long number(Map<String, Object> attributes, String name) {
    Object value = requireNonNull(attributes.get(name));
    return value instanceof FileTime time ? time.to(NANOSECONDS) : ((Number) value).longValue();
  }

  private static UserDefinedFileAttributeView attributeView(Path file) {
    return Files.getFileAttributeView(file, UserDefinedFileAttributeView.class, NOFOLLOW_LINKS);
  }

  @Override
  public Map<String, String> attributes(String path) throws IOException {
    UserDefinedFileAttributeView view = attributeView(direct(path));
    Map<String, String> attributes = new HashMap<>();
    try {
      for (String name : view.list()) {
        ByteBuffer value = ByteBuffer.allocate(view.size(name));
        view.read(name, value);
        attributes.put(name, PathText.decode(value.array()));
      }
    } catch (AccessDeniedException e) {
      throw e;
    } catch (FileSystemException diskHasNone) {
      return Map.of();
    }
    return attributes;
  }

  @Override
  public List<String> list(String folder) throws IOException {
    try (Stream<Path> entries = Files.list(direct(folder))) {
      return entries.map(entry -> PathText.of(entry.getFileName())).toList();
    }
  }

  @Override
  public InputStream read(String path) throws IOException {
    return Files.newInputStream(direct(path), NOFOLLOW_LINKS);
  }

  @Override
  public boolean mayBeOpenForWriting(String path) {
    return true;
  }

  @Override
  public void copy(String from, String to) throws IOException {
    try (InputStream in = read(from);
        OutputStream out =
            Files.newOutputStream(direct(to), CREATE, WRITE, TRUNCATE_EXISTING, NOFOLLOW_LINKS)) {
      in.transferTo(out);
    }
  }

  @Override
  public void cloneFolder(String from, String to) {
    try {
      run("/bin/cp", "-cRP", from, to);
    } catch (IOException notAllOfIt) {
      // The caller copies what is missing.
    }
  }

  private static void run(String... argv) throws IOException {
    Process process =
        new ProcessBuilder(argv)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    process.getOutputStream().close();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(String.join(" ", argv) + " failed");
    }
  }

  @Override
  public void link(String from, String to) throws IOException {
    // On macOS, link(2) follows a symlink.
    if (Files.isSymbolicLink(direct(from))) {
      throw new NotPermittedException(from, "it is a symlink");
    }
    Files.createLink(direct(to), direct(from));
  }

  @Override
  public void create(String path, Status like) throws IOException {
    Path file = direct(path);
    if (like.isFolder()) {
      Files.createDirectory(file);
    } else if (like.isSymlink()) {
      Files.createSymbolicLink(file, Path.of(like.target()));
    } else if (like.type() == FIFO) {
      run("/usr/bin/mkfifo", path);
    } else if (like.type() == SOCKET) {
      try (SocketChannel socket = SocketChannel.open(StandardProtocolFamily.UNIX)) {
        socket.bind(UnixDomainSocketAddress.of(file));
      }
    } else {
      throw new NotPermittedException(path, "it is a device");
    }
  }

  @Override
  public void remove(String path) throws IOException {
    Files.delete(direct(path));
  }

  @Override
  public void setPermissions(String path, int permissions) throws IOException {
    // The JDK can leave a symlink unfollowed only by opening the file, which its mode may forbid.
    if (Files.isSymbolicLink(direct(path))) {
      throw new NotPermittedException(path, "it is a symlink");
    }
    asOwner(path, file -> Files.setAttribute(file, "unix:mode", permissions));
  }

  @Override
  public void setOwner(String path, int owner, int group) throws IOException {
    asOwner(path, file -> Files.setAttribute(file, "unix:gid", group, NOFOLLOW_LINKS));
    asOwner(path, file -> Files.setAttribute(file, "unix:uid", owner, NOFOLLOW_LINKS));
  }

  @Override
  public void setModified(String path, long nanos) throws IOException {
    // The JDK would open a FIFO to set its time, and wait for a writer.
    if ((Boolean) Files.getAttribute(direct(path), "isOther", NOFOLLOW_LINKS)) {
      throw new NotPermittedException(path, "it is a special file");
    }
    FileTime time = FileTime.from(nanos, NANOSECONDS);
    asOwner(path, file -> Files.setAttribute(file, "lastModifiedTime", time, NOFOLLOW_LINKS));
  }

  @Override
  public void setAttribute(String path, String name, @Nullable String value) throws IOException {
    if (value == null) {
      asOwner(path, file -> attributeView(file).delete(name));
    } else {
      asOwner(
          path, file -> attributeView(file).write(name, ByteBuffer.wrap(PathText.encode(value))));
    }
  }

  /** The JDK has no exception for EPERM: it throws the plain kind. */
  private static void asOwner(String path, OwnerCall call) throws IOException {
    Path file = direct(path);
    try {
      call.make(file);
    } catch (FileSystemException e) {
      throw e.getClass() == FileSystemException.class
          ? new NotPermittedException(path, e.getReason())
          : e;
    }
  }
}
