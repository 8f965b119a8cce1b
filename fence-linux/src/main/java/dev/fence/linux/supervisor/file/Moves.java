package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Judges renames and hard links, which give a file a name under which other rules apply. */
public final class Moves {
  private final FileJudge judge;
  private final FileRules files;
  private final boolean crossesFolders;

  /**
   * Prepares for one command.
   *
   * @param crossesFolders whether the kernel layer lets a file move to another folder at all
   */
  public Moves(FileJudge judge, FileRules files, boolean crossesFolders) {
    this.judge = judge;
    this.files = files;
    this.crossesFolders = crossesFolders;
  }

  long link(TrappedCall call, ResolvedPath from, ResolvedPath to) {
    if (!from.exists()) {
      return -Errno.ENOENT;
    }
    Verdict source = judge.checkWrite(from, FileRules.Shape.OTHER, null);
    if (FileCalls.isDevice(from)
        || FileCalls.isDevice(to)
        || (!source.allowed() && !source.explicit())) {
      return -Errno.EXDEV; // as between mounts; git and package managers then copy
    }
    long result = judge.answer(call, "link", from, source);
    result = result == TrappedCall.PROCEED ? judge.create(call, "link", to, from.shape()) : result;
    return result == TrappedCall.PROCEED ? checkFolders(call, "link", from, to) : result;
  }

  long rename(TrappedCall call, ResolvedPath from, ResolvedPath to, int flags) {
    if (FileCalls.isDevice(from) || FileCalls.isDevice(to)) {
      return FileCalls.refuseDevice(call, "rename", FileCalls.isDevice(from) ? from : to);
    }
    if ((flags & Fs.RENAME_NOREPLACE) != 0
        && from.exists()
        && to.exists()
        && to.state() != ResolvedPath.State.NAMELESS) {
      return -Errno.EEXIST;
    }
    long result = move(call, from, to);
    if (result == TrappedCall.PROCEED && (flags & Fs.RENAME_EXCHANGE) != 0) {
      result = move(call, to, from);
    }
    return result == TrappedCall.PROCEED ? checkFolders(call, "rename", from, to) : result;
  }

  private long move(TrappedCall call, ResolvedPath from, ResolvedPath to) {
    long result = judge.change(call, "rename", from);
    if (result == TrappedCall.PROCEED && to.state() == ResolvedPath.State.SYMLINK) {
      result = judge.change(call, "rename", to);
    }
    if (result != TrappedCall.PROCEED) {
      return result;
    }
    if (!from.isFolder()) {
      return judge.put(call, "rename", to, from.shape(), null);
    }
    boolean made = judge.isCommandMade(from.path());
    String fresh = made ? to.path() : null;
    result = checkContents(call, from, to, fresh);
    result =
        result == TrappedCall.PROCEED
            ? judge.put(call, "rename", to, FileRules.Shape.FOLDER, fresh)
            : result;
    if (result == TrappedCall.PROCEED && !made) {
      files.protectedPaths().noteReplaced(to.path());
    } else if (result == TrappedCall.PROCEED
        && !judge.isCommandMade(to.path())
        && isAbsentOrEmpty(to)) {
      files.protectedPaths().noteCreated(to.path());
    }
    return result;
  }

  /** A rename onto a folder with content will fail, and must not lift that folder's protections. */
  private static boolean isAbsentOrEmpty(ResolvedPath place) {
    return !place.exists() || Fs.list(place.reach(), 0) != null;
  }

  /** Refuses to move a folder if that would carry a denied path away, or bring one into being. */
  private long checkContents(
      TrappedCall call, ResolvedPath from, ResolvedPath to, @Nullable String fresh) {
    Deque<String> pending = new ArrayDeque<>(List.of(""));
    while (!pending.isEmpty()) {
      String folder = pending.removeLast();
      List<String> names = Fs.list(from.reach() + folder, Integer.MAX_VALUE);
      if (names == null) {
        // Making a folder unreadable must not hide what it holds.
        Verdict verdict =
            Verdict.forbid(
                "default (protected paths)", "make the folder readable, so that it can be checked");
        return call.refuse(
            Violation.Kind.WRITE, "rename", from.path() + folder, verdict, Errno.EACCES);
      }
      for (String name : names) {
        String below = folder + "/" + name;
        Fs.Status status = Fs.linkStatus(from.reach() + below);
        FileRules.Shape shape = status == null ? FileRules.Shape.OTHER : shapeOf(status);
        for (ResolvedPath end : List.of(from, to)) {
          Verdict verdict = judge.checkWrite(RealPath.plain(end.path() + below), shape, fresh);
          if (!verdict.allowed()) {
            return call.refuse(
                Violation.Kind.WRITE, "rename", end.path() + below, verdict, Errno.EACCES);
          }
        }
        if (shape == FileRules.Shape.FOLDER) {
          pending.add(below);
        }
      }
    }
    return TrappedCall.PROCEED;
  }

  private static FileRules.Shape shapeOf(Fs.Status status) {
    if (status.isFolder()) {
      return FileRules.Shape.FOLDER;
    }
    return status.isSymlink() ? FileRules.Shape.SYMLINK : FileRules.Shape.OTHER;
  }

  private long checkFolders(
      TrappedCall call, String operation, ResolvedPath from, ResolvedPath to) {
    if (crossesFolders || PathText.parent(from.path()).equals(PathText.parent(to.path()))) {
      return TrappedCall.PROCEED;
    }
    Verdict verdict =
        Verdict.forbid(
            "Landlock ABI 1 (no moves between folders)",
            "copy instead, or use Linux 5.19 or the bubblewrap backend");
    return call.refuse(Violation.Kind.WRITE, operation, to.path(), verdict, Errno.EXDEV);
  }
}
