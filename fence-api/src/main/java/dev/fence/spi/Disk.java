package dev.fence.spi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The file calls with which changes are saved and undone. Paths are absolute, real {@code
 * PathText}. No method follows a symlink, in the last place or on the way. A lack of permission
 * that the owner could lift is an {@link java.nio.file.AccessDeniedException}.
 */
public interface Disk {
  /**
   * Which file a name leads to.
   *
   * @param born tells apart the files that had one inode number in turn, where that is known
   */
  record FileId(long device, long inode, long born) {}

  /**
   * What is at a path. Times are in nanoseconds.
   *
   * @param lasting whether the file keeps its id when it is renamed or changed
   * @param mode the type and permissions, as in {@code st_mode}
   * @param target what a symlink holds; otherwise empty
   */
  record Status(
      FileId id,
      boolean lasting,
      int mode,
      int owner,
      int group,
      int links,
      long size,
      long modified,
      long changed,
      String target) {
    public int type() {
      return mode & 0170000;
    }

    public int permissions() {
      return mode & 07777;
    }

    public boolean isFile() {
      return type() == 0100000;
    }

    public boolean isFolder() {
      return type() == 0040000;
    }

    public boolean isSymlink() {
      return type() == 0120000;
    }

    public Status withId(FileId other) {
      return new Status(other, lasting, mode, owner, group, links, size, modified, changed, target);
    }
  }

  /** The call is only for the file's owner or for root, or the file system does not have it. */
  final class NotPermittedException extends FileSystemException {
    private static final long serialVersionUID = 1L;

    public NotPermittedException(String path, @Nullable String reason) {
      super(path, null, reason);
    }
  }

  /** Returns null if nothing is there, or if the way there is not all folders. */
  @Nullable Status status(String path) throws IOException;

  /** Returns the extended attributes of a file or folder. Values are {@code PathText} too. */
  Map<String, String> attributes(String path) throws IOException;

  /** Returns the names in a folder. */
  List<String> list(String folder) throws IOException;

  /** Opens a regular file. */
  InputStream read(String path) throws IOException;

  /** Returns false only if it is certain that no process can write through a descriptor or map. */
  boolean mayBeOpenForWriting(String path);

  /** Gives a regular file, new or existing, the contents of another, by a clone if it can. */
  void copy(String from, String to) throws IOException;

  /** Clones as much of a folder as can be done in one go, which may be nothing. */
  default void cloneFolder(String from, String to) {}

  /** Makes a hard link. */
  void link(String from, String to) throws IOException;

  /** Makes a folder, symlink, FIFO or socket file. Only the type and target are taken over. */
  void create(String path, Status like) throws IOException;

  /** Removes a name, which may be that of an empty folder. */
  void remove(String path) throws IOException;

  void setPermissions(String path, int permissions) throws IOException;

  void setOwner(String path, int owner, int group) throws IOException;

  void setModified(String path, long nanos) throws IOException;

  /** Sets an extended attribute, or with null removes it. */
  void setAttribute(String path, String name, @Nullable String value) throws IOException;
}
