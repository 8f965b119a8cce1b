package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.HostView;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/** Judges reads and writes for one command: by the file rules, and by what is the command's own. */
public final class FileJudge {
  private static final Verdict OWN = Verdict.allow("the command's own");

  private final FileRules files;
  private final FileBoundary boundary;
  private final TempEntries temp;
  private final Terminals terminals;
  private final boolean nesting;

  public FileJudge(
      FileRules files,
      FileBoundary boundary,
      TempEntries temp,
      Terminals terminals,
      boolean nesting) {
    this.files = files;
    this.boundary = boundary;
    this.temp = temp;
    this.terminals = terminals;
    this.nesting = nesting;
  }

  /** Answers a call that reads a place. */
  public long read(TrappedCall call, String operation, ResolvedPath place) {
    if (place.state() == ResolvedPath.State.NAMELESS) {
      return TrappedCall.PROCEED;
    }
    String path = place.path();
    Verdict verdict = temp.isInTempFolder(path) ? OWN : device(path, files.checkRead(place.real()));
    String ownRoot =
        verdict.allowed() && FileRules.tempRootOf(path) == null ? null : temp.ownRoot(path);
    if (ownRoot != null && !verdict.allowed()) {
      verdict = files.checkOwnTemp(path, ownRoot, false);
    }
    if (!place.exists()) {
      // A mount hides it, or it is simply not there.
      boolean hidden = !verdict.allowed() || isInPrivateTemp(path);
      if (!hidden || !existsOnHost(path) || PathText.parent(path).equals(ownRoot)) {
        return -Errno.ENOENT;
      }
      verdict = verdict.allowed() ? HostView.hidden(path) : verdict;
    }
    return verdict.allowed()
        ? TrappedCall.PROCEED
        : call.refuse(Violation.Kind.READ, operation, path, verdict, Errno.EACCES);
  }

  /** Answers a call that changes or removes what is at a place. */
  long change(TrappedCall call, String operation, ResolvedPath place) {
    if (!place.exists()) {
      return missing(call, operation, place, place.path());
    }
    return answer(call, operation, place, checkWrite(place, place.shape(), null));
  }

  /** Answers a call that puts a file where none may be yet. */
  public long create(
      TrappedCall call, String operation, ResolvedPath place, FileRules.Shape shape) {
    if (place.exists() && place.state() != ResolvedPath.State.NAMELESS) {
      return -Errno.EEXIST;
    }
    return put(call, operation, place, shape, null);
  }

  /** Answers a call that puts a file at a place, whatever is there. */
  long put(
      TrappedCall call,
      String operation,
      ResolvedPath place,
      FileRules.Shape shape,
      @Nullable String fresh) {
    if (place.state() == ResolvedPath.State.NO_PARENT) {
      return missing(call, operation, place, PathText.parent(place.path()));
    }
    long result = answer(call, operation, place, checkWrite(place, shape, fresh));
    if (result == TrappedCall.PROCEED
        && FileRules.TEMP_ROOTS.contains(PathText.parent(place.path()))
        && !files.checkWrite(place.real(), shape).allowed()) {
      temp.claim(call, place);
    }
    return result;
  }

  /** Answers for a place that is not there, which is a refusal if only our mounts hide it. */
  private long missing(TrappedCall call, String operation, ResolvedPath place, String needed) {
    Verdict verdict = files.checkWrite(place.real(), FileRules.Shape.OTHER);
    boolean ownEntry = FileRules.TEMP_ROOTS.contains(PathText.parent(place.path()));
    return verdict.allowed() || ownEntry || !existsOnHost(needed)
        ? -Errno.ENOENT
        : answer(call, operation, place, verdict);
  }

  long answer(TrappedCall call, String operation, ResolvedPath place, Verdict verdict) {
    if (verdict.allowed()) {
      return TrappedCall.PROCEED;
    }
    // Runtimes name their threads and tune their core dumps there, and carry on if they cannot.
    if (place.path().startsWith("/proc/0/") && !verdict.explicit()) {
      return -Errno.EACCES;
    }
    return call.refuse(Violation.Kind.WRITE, operation, place.path(), verdict, Errno.EACCES);
  }

  Verdict checkWrite(ResolvedPath place, FileRules.Shape shape, @Nullable String fresh) {
    return place.state() == ResolvedPath.State.NAMELESS
        ? OWN
        : checkWrite(place.real(), shape, fresh);
  }

  Verdict checkWrite(RealPath real, FileRules.Shape shape, @Nullable String fresh) {
    String path = real.path();
    if (temp.isInTempFolder(path) || (nesting && path.matches("/proc/\\d+/[^/]+"))) {
      return OWN;
    }
    Verdict verdict = device(path, files.checkWrite(real, shape, fresh));
    if (verdict.allowed() && (Devices.governs(path) || boundary.isWritable(path))) {
      return verdict;
    }
    String ownRoot = temp.ownRoot(path);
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
    return temp.isInTempFolder(path)
        || files.protectedPaths().isCreated(path)
        || temp.ownRoot(path) != null;
  }

  private Verdict device(String path, Verdict byPolicy) {
    return files.devices().host() || byPolicy.explicit()
        ? byPolicy
        : terminals.check(path, byPolicy);
  }

  private boolean isInPrivateTemp(String path) {
    String root = FileRules.tempRootOf(path);
    return root != null && boundary.isPrivate(root);
  }

  private static boolean existsOnHost(String path) {
    return !PathText.isWithin(path, "/proc") && Fs.linkStatus(path) != null;
  }
}
