package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.HostView;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/**
 * Judges reads and writes of single paths: by the file rules, and by what is the command's own.
 *
 * @param nesting whether programs inside may make namespaces
 */
public record FileJudge(FileRules files, CommandFiles command, boolean nesting) {
  private static final Verdict OWN = Verdict.allow("the command's own");

  /** Answers a call that reads a place. */
  public FileAnswer read(String operation, ResolvedPath place) {
    String path = place.path();
    Verdict verdict = checkRead(place);
    if (!place.exists()) {
      // A mount hides it, or it is simply not there.
      boolean hidden = !verdict.allowed() || command.isInPrivateTemp(path);
      if (!hidden
          || !command.existsOnHost(path)
          || PathText.parent(path).equals(command.ownTempRoot(path))) {
        return FileAnswer.error(Errno.ENOENT);
      }
      verdict = verdict.allowed() ? HostView.hidden(path) : verdict;
    }
    return verdict.allowed()
        ? FileAnswer.ALLOWED
        : FileAnswer.refused(Violation.Kind.READ, operation, path, verdict);
  }

  Verdict checkRead(ResolvedPath place) {
    String path = place.path();
    if (place.is(ResolvedPath.NAMELESS) || command.isInTempFolder(path)) {
      return OWN;
    }
    Verdict verdict = device(path, files.checkRead(place.real()));
    String ownRoot =
        verdict.allowed() || place.is(ResolvedPath.FOREIGN) ? null : command.ownTempRoot(path);
    return ownRoot != null ? files.checkOwnTemp(path, ownRoot, false) : ifNamed(place, verdict);
  }

  /** A file that has no name left needs no grant, but stays as denied as it was. */
  private static Verdict ifNamed(ResolvedPath place, Verdict verdict) {
    return place.is(ResolvedPath.UNLINKED) && place.status().links() == 0 && !verdict.explicit()
        ? OWN
        : verdict;
  }

  /** Answers a call that changes or removes what is at a place. */
  FileAnswer change(String operation, ResolvedPath place) {
    if (!place.exists()) {
      return missing(operation, place, place.path());
    }
    return answer(operation, place, checkWrite(place, place.shape(), null));
  }

  /** Answers a call that puts a file where none may be yet. */
  FileAnswer create(String operation, ResolvedPath place, FileRules.Shape shape) {
    return place.exists() ? FileAnswer.error(Errno.EEXIST) : put(operation, place, shape, null);
  }

  /** Answers a call that puts a file at a place, whatever is there. */
  FileAnswer put(
      String operation, ResolvedPath place, FileRules.Shape shape, @Nullable String fresh) {
    if (place.state() == ResolvedPath.State.NO_PARENT) {
      return missing(operation, place, PathText.parent(place.path()));
    }
    return answer(operation, place, checkWrite(place, shape, fresh));
  }

  /** Answers for a place that is not there, which is a refusal if only our mounts hide it. */
  private FileAnswer missing(String operation, ResolvedPath place, String needed) {
    Verdict verdict = files.checkWrite(place.real(), FileRules.Shape.OTHER);
    boolean ownEntry = FileRules.TEMP_ROOTS.contains(PathText.parent(place.path()));
    return verdict.allowed()
            || ownEntry
            || place.is(ResolvedPath.NAMELESS)
            || !command.existsOnHost(needed)
        ? FileAnswer.error(Errno.ENOENT)
        : answer(operation, place, verdict);
  }

  FileAnswer answer(String operation, ResolvedPath place, Verdict verdict) {
    if (verdict.allowed()) {
      return FileAnswer.ALLOWED;
    }
    // Runtimes name their threads and tune their core dumps there, and carry on if they cannot.
    if (place.is(ResolvedPath.VIA_SELF) && place.is(ResolvedPath.IN_PROC) && !verdict.explicit()) {
      return FileAnswer.error(Errno.EACCES);
    }
    return FileAnswer.refused(Violation.Kind.WRITE, operation, place.path(), verdict);
  }

  Verdict checkWrite(ResolvedPath place, FileRules.Shape shape, @Nullable String fresh) {
    if (place.is(ResolvedPath.NAMELESS)) {
      return OWN;
    }
    // A file that was handed in from the host's /tmp is not in the command's own.
    return ifNamed(
        place,
        place.is(ResolvedPath.FOREIGN)
            ? files.checkWrite(place.real(), shape, fresh)
            : checkWrite(place.real(), shape, fresh));
  }

  Verdict checkWrite(RealPath real, FileRules.Shape shape, @Nullable String fresh) {
    String path = real.path();
    if (command.isInTempFolder(path) || (nesting && path.matches("/proc/\\d+/[^/]+"))) {
      return OWN;
    }
    Verdict verdict = device(path, files.checkWrite(real, shape, fresh));
    if (verdict.allowed() && (Devices.governs(path) || command.isWritable(path))) {
      return verdict;
    }
    String ownRoot = command.ownTempRoot(path);
    if (ownRoot != null && !ownRoot.equals(path)) {
      return files.checkOwnTemp(path, ownRoot, true);
    }
    return verdict.allowed()
        ? Verdict.forbid(
            verdict.rule(), "the kernel can grant it only once it exists; create it before the run")
        : verdict;
  }

  /** Returns whether a place holds only what this sandbox's commands put there. */
  boolean isCommandMade(String path) {
    return isOwnTemp(path) || files.protectedPaths().created().contains(path);
  }

  boolean isOwnTemp(String path) {
    return command.isInTempFolder(path) || command.ownTempRoot(path) != null;
  }

  private Verdict device(String path, Verdict byPolicy) {
    return files.devices().host() || byPolicy.explicit()
        ? byPolicy
        : command.checkTerminal(path, byPolicy);
  }
}
