package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.TrappedCall;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/** Resolves one path as the calling thread would: in its root, and with its own /proc/self. */
final class PathWalk implements RealPath.Links {
  /** Stands for the caller in /proc. No process has this id. */
  private static final String SELF = "0";

  private final TrappedCall call;
  private final int root;
  private final String rootPath;
  private boolean followLast;
  private ResolvedPath.State state = ResolvedPath.State.PRESENT;
  private @Nullable String self;
  private int heldFlags = -1;

  /**
   * Prepares a walk.
   *
   * @param rootPath the path by which the supervisor gets at the root
   */
  PathWalk(TrappedCall call, int root, String rootPath) {
    this.call = call;
    this.root = root;
    this.rootPath = rootPath;
  }

  /** Resolves a path from a folder whose real path is known. */
  ResolvedPath from(String base, String path, boolean follow) {
    followLast = follow || path.endsWith("/") || path.endsWith("/.");
    return place(RealPath.walk(base, path, this));
  }

  /** Resolves the file behind a descriptor, or behind the working directory. */
  ResolvedPath descriptor(int fd) {
    String link = call.proc(fd == Fs.AT_FDCWD ? "cwd" : "fd/" + fd);
    String target = Fs.readLink(Fs.AT_FDCWD, link).target();
    if (target == null) {
      throw new Errno(Errno.EBADF);
    }
    if (!isVisibleAs(link, target)) {
      state = isNameless(link, target) ? ResolvedPath.State.NAMELESS : ResolvedPath.State.NO_PARENT;
    }
    return place(RealPath.plain(target.startsWith("/") ? target : "/" + target));
  }

  private ResolvedPath place(@Nullable RealPath real) {
    if (real == null) {
      throw new Errno(Errno.ELOOP);
    }
    return new ResolvedPath(real, state, reach(real.path()), heldFlags);
  }

  private String reach(String path) {
    return self != null && PathText.isWithin(path, self)
        ? "/proc/" + call.thread + path.substring(self.length())
        : rootPath + path;
  }

  @Override
  public @Nullable String read(String path, boolean last) {
    if (state != ResolvedPath.State.PRESENT) {
      return null;
    }
    String name = PathText.name(path);
    if ((name.equals("self") || name.equals("thread-self"))
        && Fs.isProc(reach(PathText.parent(path)))) {
      self = PathText.child(PathText.parent(path), SELF);
      return SELF;
    }
    Fs.Link link =
        self == null ? Fs.readLink(root, path.substring(1)) : Fs.readLink(Fs.AT_FDCWD, reach(path));
    String target = link.target();
    if (target == null) {
      if (link.error() == Errno.ENOENT) {
        state = last ? ResolvedPath.State.ABSENT : ResolvedPath.State.NO_PARENT;
      } else if (link.error() != Errno.EINVAL) {
        throw new Errno(link.error());
      }
      return null;
    }
    if (last && !followLast) {
      state = ResolvedPath.State.SYMLINK;
      return null;
    }
    boolean magic =
        (target.startsWith("/") || target.contains(":")) && Fs.isProc(reach(PathText.parent(path)));
    return magic ? followMagic(path, target, last) : target;
  }

  /** A link in /proc leads to an open file, whatever its text says. */
  private @Nullable String followMagic(String path, String target, boolean last) {
    String link = reach(path);
    if (last && PathText.name(PathText.parent(path)).equals("fd")) {
      String info = Fs.read(PathText.parent(link) + "info/" + PathText.name(link));
      int flags = Integer.parseInt(Proc.field(info, "flags:", "-1"), 8);
      heldFlags = (flags & Fs.O_PATH) == 0 ? flags : -1;
    }
    if (isVisibleAs(link, target)) {
      return target;
    }
    if (last && isNameless(link, target)) {
      state = ResolvedPath.State.NAMELESS;
      return null;
    }
    if (heldFlags < 0) {
      throw new Errno(Errno.EACCES);
    }
    // A redirected stream, which lies outside the sandbox's mounts.
    state = ResolvedPath.State.NO_PARENT;
    return target;
  }

  private boolean isVisibleAs(String link, String target) {
    Fs.Status actual = Fs.status(link);
    return actual != null
        && target.startsWith("/")
        && actual.isSameAs(Fs.linkStatus(rootPath + target));
  }

  private static boolean isNameless(String link, String target) {
    Fs.Status actual = Fs.status(link);
    return actual != null && (!target.startsWith("/") || actual.links() == 0);
  }
}
