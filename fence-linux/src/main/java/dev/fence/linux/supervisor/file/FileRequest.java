package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.spi.ChangeObserver;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call that the broker asks about.
 *
 * @param flags those of an open, a removal or a rename
 * @param mode what an access asks about
 * @param places the one path of the call, or the source and the destination
 */
public record FileRequest(Operation operation, int flags, int mode, List<ResolvedPath> places) {
  /** In the order of enum operation. */
  public enum Operation {
    OTHER,
    OPEN,
    TRUNCATE,
    MKDIR,
    MKNOD,
    SYMLINK,
    REMOVE,
    RENAME,
    LINK,
    CHMOD,
    CHOWN,
    TOUCH,
    SETXATTR,
    REMOVEXATTR,
    SETATTR,
    BIND,
    EXEC,
    ACCESS,
    /** A connect or a send, to a Unix socket's path. */
    REACH,
    /** The broker could not read the caller's memory. */
    UNREADABLE
  }

  public ResolvedPath first() {
    return places.get(0);
  }

  ResolvedPath last() {
    return places.get(places.size() - 1);
  }

  List<String> paths() {
    return places.stream().map(ResolvedPath::path).toList();
  }

  public boolean has(int flag) {
    return (flags & flag) != 0;
  }

  /** Returns the change that it would make to a file with a name, or null if it makes none. */
  ChangeObserver.@Nullable FileChange change() {
    ChangeObserver.Operation change =
        switch (operation) {
          case OPEN -> changeByOpening();
          case TRUNCATE -> ChangeObserver.Operation.WRITE;
          case MKDIR, MKNOD, SYMLINK, BIND -> ChangeObserver.Operation.CREATE;
          case REMOVE -> ChangeObserver.Operation.REMOVE;
          case RENAME ->
              has(Fs.RENAME_EXCHANGE)
                  ? ChangeObserver.Operation.EXCHANGE
                  : ChangeObserver.Operation.RENAME;
          case LINK -> ChangeObserver.Operation.LINK;
          case CHMOD, CHOWN, TOUCH, SETXATTR, REMOVEXATTR, SETATTR ->
              ChangeObserver.Operation.METADATA;
          case OTHER, EXEC, ACCESS, REACH, UNREADABLE -> null;
        };
    if (change == null || last().is(ResolvedPath.NAMELESS | ResolvedPath.UNLINKED)) {
      return null;
    }
    if (operation == Operation.LINK && first().status().links() == 0) {
      return new ChangeObserver.FileChange(ChangeObserver.Operation.CREATE, last().path(), null);
    }
    return new ChangeObserver.FileChange(
        change, first().path(), places.size() > 1 ? last().path() : null);
  }

  /** Opening a FIFO or a device changes no file, and may block for good. */
  private ChangeObserver.@Nullable Operation changeByOpening() {
    if (!first().exists()) {
      return has(Fs.O_CREAT) ? ChangeObserver.Operation.CREATE : null;
    }
    return has(Fs.O_ACCMODE | Fs.O_TRUNC) && first().status().isFile()
        ? ChangeObserver.Operation.WRITE
        : null;
  }
}
