package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Mount;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Names a file as the sandbox does, if a process reached it through mounts of its own. So a rule
 * still holds for a path that has been mounted under another name.
 *
 * @param rootPath the path by which this JVM reaches the sandbox's root folder
 */
public record NestedMounts(String rootPath, int launcher) {
  /** File systems that start empty. Others, such as overlay, would hide which file is meant. */
  private static final Set<String> HARMLESS_TYPES =
      Set.of("tmpfs", "ramfs", "proc", "devpts", "sysfs", "mqueue");

  /** MS_REMOUNT, MS_BIND, MS_MOVE and the propagation flags: none makes a file system. */
  private static final long NO_NEW_FILE_SYSTEM = 0x20 | 0x1000 | 0x2000 | 0x1e0000;

  private static final long MS_MGC_MSK = 0xffff0000L;
  private static final long MS_MGC_VAL = 0xc0ed0000L;

  /** bubblewrap writes these through a descriptor of a /proc that it has since unmounted. */
  private static final Set<String> ID_MAPS = Set.of("uid_map", "gid_map", "setgroups");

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

  /** Returns a request with its paths as the sandbox knows them. */
  public FileRequest translate(FileRequest seen, int thread) {
    return new FileRequest(
        seen.operation(),
        seen.flags(),
        seen.mode(),
        seen.places().stream().map(place -> translate(place, thread)).toList());
  }

  private ResolvedPath translate(ResolvedPath seen, int thread) {
    if (!seen.is(ResolvedPath.FOREIGN) || seen.state() == ResolvedPath.State.NO_PARENT) {
      return seen;
    }
    if (seen.is(ResolvedPath.IN_PROC) && ID_MAPS.contains(PathText.name(seen.path()))) {
      return renamed(seen, seen.path(), ResolvedPath.NAMELESS);
    }
    Mount inner = find(Integer.toString(thread), seen);
    if (inner == null) {
      // A stream that was handed in has the host's name, and a file in memory is on no mount.
      if (find("self", seen) != null
          || (seen.exists() && seen.status().links() == 0 && seen.path().startsWith("/memfd:"))) {
        return seen;
      }
      throw new Errno(Errno.EACCES);
    }
    List<Mount> outer =
        Mount.of(Integer.toString(launcher)).stream()
            .filter(m -> m.device().equals(inner.device()))
            .toList();
    if (outer.isEmpty() && HARMLESS_TYPES.contains(inner.type())) {
      return renamed(seen, seen.path(), ResolvedPath.NAMELESS);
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
    // The mounts may have been moved since the broker read the name.
    Fs.Status found =
        Fs.linkStatus(rootPath + (seen.exists() ? path : PathText.parent(path) + "/."));
    if (!seen.is(ResolvedPath.UNLINKED)
        && (found == null
            || found.inode() != seen.status().inode()
            || found.device() != seen.status().device())) {
      throw new Errno(Errno.EACCES);
    }
    return renamed(seen, path, 0);
  }

  private static @Nullable Mount find(String process, ResolvedPath seen) {
    return Mount.of(process).stream()
        .filter(
            mount ->
                mount.id() == seen.status().mount()
                    && PathText.isWithin(seen.path(), mount.point()))
        .findFirst()
        .orElse(null);
  }

  private static ResolvedPath renamed(ResolvedPath seen, String path, int mark) {
    return new ResolvedPath(
        new RealPath(path, Map.of(), seen.real().aliases()),
        seen.state(),
        seen.status(),
        (seen.marks() & ~ResolvedPath.FOREIGN) | mark,
        seen.heldFlags());
  }
}
