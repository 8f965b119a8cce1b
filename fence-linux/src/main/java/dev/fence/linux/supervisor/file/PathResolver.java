package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.process.TrappedCall;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/** Finds where the paths in a call lead, inside the sandbox. */
public final class PathResolver {
  private final int root;
  private final String rootPath;
  private final @Nullable NestedMounts nested;

  /**
   * Prepares for one command.
   *
   * @param root a descriptor of the sandbox's root folder
   * @param launcher the launcher's id if programs inside may make their own mounts, else 0
   */
  public PathResolver(int root, int launcher) {
    this.root = root;
    this.rootPath = Fs.pathOf(root);
    this.nested = launcher == 0 ? null : new NestedMounts(root, launcher);
  }

  /** Resolves a path that starts at a descriptor of the caller, or at {@code AT_FDCWD}. */
  public ResolvedPath at(TrappedCall call, int folder, String path, boolean follow) {
    if (path.isEmpty()) {
      throw new Errno(Errno.ENOENT);
    }
    if (nested != null && nested.hasOwnRoot(call)) {
      ResolvedPath outer = fromOuterFolder(call, folder, path, follow);
      return outer != null ? outer : nested.resolve(call, folder, path, follow);
    }
    String base = "/";
    if (!path.startsWith("/")) {
      // With nesting, a descriptor may come from a mount in which its name means something else.
      base = nested == null ? nameOf(call, folder) : verified(descriptor(call, folder));
    }
    return new PathWalk(call, root, rootPath).from(base, path, follow);
  }

  /** Resolves a call's path, which may be empty to mean the descriptor itself. */
  public ResolvedPath at(TrappedCall call, int folder, long address, int flags) {
    boolean emptyAllowed = (flags & Fs.AT_EMPTY_PATH) != 0;
    String path = emptyAllowed && address == 0 ? "" : call.path(address);
    return emptyAllowed && path.isEmpty()
        ? descriptor(call, folder)
        : at(call, folder, path, (flags & Fs.AT_SYMLINK_NOFOLLOW) == 0);
  }

  ResolvedPath descriptor(TrappedCall call, int fd) {
    ResolvedPath outer = new PathWalk(call, root, rootPath).descriptor(fd);
    return outer.exists() || nested == null || !nested.hasOwnRoot(call)
        ? outer
        : nested.resolve(call, fd, "", true);
  }

  /**
   * Resolves a path from a folder that the caller opened before it changed its root, as Chromium
   * does with /proc. Returns null if the folder is another, or if the new root could matter.
   */
  private @Nullable ResolvedPath fromOuterFolder(
      TrappedCall call, int folder, String path, boolean follow) {
    if (path.startsWith("/") || PathText.names(path).contains("..")) {
      return null;
    }
    ResolvedPath start = new PathWalk(call, root, rootPath).descriptor(folder);
    if (start.state() != ResolvedPath.State.PRESENT) {
      return null;
    }
    ResolvedPath place = new PathWalk(call, root, rootPath).from(start.path(), path, follow);
    return place.real().links().values().stream()
            .anyMatch(to -> to.startsWith("/") || to.contains(".."))
        ? null
        : place;
  }

  /** Returns the real path of a folder that the caller has open. */
  static String nameOf(TrappedCall call, int folder) {
    Fs.Link link =
        Fs.readLink(Fs.AT_FDCWD, call.proc(folder == Fs.AT_FDCWD ? "cwd" : "fd/" + folder));
    String target = link.target();
    if (target == null) {
      throw new Errno(link.error() == Errno.ENOENT ? Errno.EBADF : link.error());
    }
    if (!target.startsWith("/")) {
      throw new Errno(Errno.ENOTDIR);
    }
    return target;
  }

  static String verified(ResolvedPath folder) {
    if (folder.state() != ResolvedPath.State.PRESENT) {
      throw new Errno(Errno.EACCES);
    }
    return folder.path();
  }
}
