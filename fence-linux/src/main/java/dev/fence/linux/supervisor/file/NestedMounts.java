package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Mount;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Resolves paths for a process that has made mounts of its own, and names each file as the sandbox
 * does. So a rule still holds for a path that has been mounted under another name.
 */
public final class NestedMounts {
  /** File systems that start empty. Others, such as overlay, would hide which file is meant. */
  private static final Set<String> HARMLESS_TYPES =
      Set.of("tmpfs", "ramfs", "proc", "devpts", "sysfs", "mqueue");

  private static final Pattern ID_MAP =
      Pattern.compile("((self|\\d+)/)?(uid_map|gid_map|setgroups)");

  /** MS_REMOUNT, MS_BIND, MS_MOVE and the propagation flags: none makes a file system. */
  private static final long NO_NEW_FILE_SYSTEM = 0x20 | 0x1000 | 0x2000 | 0x1e0000;

  private static final long PROC_ROOT_INO = 1;
  private static final long MS_MGC_MSK = 0xffff0000L;
  private static final long MS_MGC_VAL = 0xc0ed0000L;

  private final Fs.Status sandboxRoot;
  private final int launcher;

  NestedMounts(int root, int launcher) {
    this.sandboxRoot = Fs.status(root);
    this.launcher = launcher;
  }

  /** Answers mount and fsopen. */
  public static long checkMount(TrappedCall call) {
    boolean classic = call.syscall == Syscall.MOUNT;
    long flags = (call.arg(3) & MS_MGC_MSK) == MS_MGC_VAL ? call.arg(3) & ~MS_MGC_MSK : call.arg(3);
    if (classic && (flags & NO_NEW_FILE_SYSTEM) != 0) {
      return TrappedCall.PROCEED;
    }
    String type = call.path(call.arg(classic ? 2 : 0));
    if (HARMLESS_TYPES.contains(type)) {
      return TrappedCall.PROCEED;
    }
    Verdict verdict =
        Verdict.forbid(
            "default (forbidden calls)",
            "a nested sandbox can bind folders and mount tmpfs or proc");
    return call.refuse(Violation.Kind.CALL, "call", "mount -t " + type, verdict, Errno.EPERM);
  }

  boolean hasOwnRoot(TrappedCall call) {
    return !sandboxRoot.isSameAs(Fs.status(call.proc("root")));
  }

  /** Resolves a path, or with an empty one the descriptor itself. */
  ResolvedPath resolve(TrappedCall call, int folder, String path, boolean follow) {
    String rootPath = call.proc("root");
    // bubblewrap writes its id maps through a descriptor of a /proc that it has since unmounted.
    if (ID_MAP.matcher(path).matches()
        && isProcFolder(call.proc("fd/" + folder), path.contains("/"))) {
      return new ResolvedPath(
          RealPath.plain("/proc/" + path), ResolvedPath.State.NAMELESS, rootPath, -1);
    }
    int root = Errno.check(Fs.open(rootPath, Fs.O_PATH));
    try {
      ResolvedPath start =
          path.startsWith("/") ? null : new PathWalk(call, root, rootPath).descriptor(folder);
      if (start != null && path.isEmpty()) {
        return translate(call, start, rootPath);
      }
      String base = start == null ? "/" : PathResolver.verified(start);
      return translate(call, new PathWalk(call, root, rootPath).from(base, path, follow), rootPath);
    } finally {
      Sys.close(root);
    }
  }

  /** In any folder of /proc but the top one, a number may be a link to a folder of real files. */
  private static boolean isProcFolder(String folder, boolean mustBeTop) {
    Fs.Status status = Fs.status(folder);
    return status != null && Fs.isProc(folder) && (!mustBeTop || status.inode() == PROC_ROOT_INO);
  }

  private ResolvedPath translate(TrappedCall call, ResolvedPath seen, String rootPath) {
    if (seen.state() == ResolvedPath.State.NAMELESS
        || seen.state() == ResolvedPath.State.NO_PARENT) {
      return seen;
    }
    Fs.Status status =
        Fs.linkStatus(
            seen.exists() ? seen.reach() : rootPath + PathText.parent(seen.path()) + "/.");
    if (status != null && !seen.reach().startsWith(rootPath)) {
      return seen; // below the caller's own folder in /proc
    }
    Mount inner =
        Mount.of(Integer.toString(call.thread)).stream()
            .filter(mount -> status != null && mount.id() == status.mount())
            .filter(mount -> PathText.isWithin(seen.path(), mount.point()))
            .findFirst()
            .orElseThrow(() -> new Errno(Errno.EACCES));
    List<Mount> outer =
        Mount.of(Integer.toString(launcher)).stream()
            .filter(m -> m.device().equals(inner.device()))
            .toList();
    if (outer.isEmpty() && HARMLESS_TYPES.contains(inner.type())) {
      return new ResolvedPath(
          seen.real(), ResolvedPath.State.NAMELESS, seen.reach(), seen.heldFlags());
    }
    String inFileSystem = inner.toFileSystem(seen.path());
    String path =
        outer.stream()
            .filter(mount -> PathText.isWithin(inFileSystem, mount.root()))
            .min(
                Comparator.comparingInt((Mount mount) -> -mount.root().length())
                    .thenComparing(mount -> mount.point().length()))
            .orElseThrow(() -> new Errno(Errno.EACCES))
            .fromFileSystem(inFileSystem);
    return new ResolvedPath(
        new RealPath(path, Map.of(), seen.real().aliases()),
        seen.state(),
        seen.reach(),
        seen.heldFlags());
  }
}
