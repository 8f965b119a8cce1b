package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;

/**
 * Says what each kind of file call needs, and asks the judge for that. It changes nothing.
 *
 * @param judgesReads whether opens for reading are judged at all
 * @param crossesFolders whether the kernel layer lets a file move to another folder
 */
public record FileCalls(FileJudge judge, boolean judgesReads, boolean crossesFolders) {
  private static final int R_OK = 4;
  private static final int W_OK = 2;

  /** Judges a call. */
  public FileAnswer answer(FileRequest request) {
    ResolvedPath place = request.first();
    return switch (request.operation()) {
      case OPEN -> open(request, place);
      case TRUNCATE -> judge.change("write", place);
      case MKDIR -> make("mkdir", place, FileRules.Shape.FOLDER);
      case MKNOD -> make("create", place, FileRules.Shape.OTHER);
      case BIND ->
          place.exists()
              ? FileAnswer.error(Errno.EADDRINUSE)
              : make("create", place, FileRules.Shape.OTHER);
      case SYMLINK -> make("create", place, FileRules.Shape.SYMLINK);
      case REMOVE -> alter("delete", place);
      case RENAME ->
          new Moves(judge, crossesFolders).rename(place, request.last(), request.flags());
      case LINK -> new Moves(judge, crossesFolders).link(place, request.last());
      case CHMOD -> alter("chmod", place);
      case CHOWN -> alter("chown", place);
      case TOUCH -> judge.change("touch", place);
      case SETXATTR, REMOVEXATTR, SETATTR -> alter("setattr", place);
      case EXEC -> judgesReads ? judge.read("execute", place) : FileAnswer.ALLOWED;
      case ACCESS -> access(place, request.mode());
      case OTHER, REACH, UNREADABLE -> throw new IllegalStateException("no handler for this call");
    };
  }

  private FileAnswer open(FileRequest request, ResolvedPath place) {
    if (isHeldAlready(place, request.flags())) {
      return FileAnswer.ALLOWED;
    }
    if (request.has(Fs.O_TMPFILE) && place.isFolder() && !place.is(ResolvedPath.NAMELESS)) {
      RealPath unnamed = RealPath.plain(PathText.child(place.path(), "#unnamed"));
      return judge.answer("create", place, judge.checkWrite(unnamed, FileRules.Shape.OTHER, null));
    }
    if (request.has(Fs.O_CREAT) && (request.has(Fs.O_EXCL) || !place.exists())) {
      return judge.create("create", place, FileRules.Shape.OTHER);
    }
    if (place.shape() == FileRules.Shape.SYMLINK) {
      return FileAnswer.ALLOWED; // The broker has the errors for that.
    }
    if (request.has(Fs.O_ACCMODE | Fs.O_TRUNC)) {
      return judge.change("write", place);
    }
    return judgesReads ? judge.read("read", place) : FileAnswer.ALLOWED;
  }

  /** Opening /dev/stdout and its kin gains nothing if the descriptor allows as much. */
  private static boolean isHeldAlready(ResolvedPath place, int flags) {
    if (place.heldFlags() < 0 || (flags & Fs.O_TMPFILE) != 0) {
      return false;
    }
    int held = place.heldFlags() & Fs.O_ACCMODE;
    int wanted = flags & Fs.O_ACCMODE;
    boolean reads = wanted != Fs.O_WRONLY;
    boolean writes = wanted != Fs.O_RDONLY || (flags & Fs.O_TRUNC) != 0;
    return (!reads || held != Fs.O_WRONLY) && (!writes || held != Fs.O_RDONLY);
  }

  /** A program that asks first gets the answer that an open would, and has tried nothing. */
  private FileAnswer access(ResolvedPath place, int mode) {
    if (!place.exists() || place.heldFlags() >= 0) {
      return FileAnswer.ALLOWED;
    }
    boolean refused = (mode & R_OK) != 0 && !judge.checkRead(place).allowed();
    if ((mode & W_OK) != 0) {
      Verdict write = judge.checkWrite(place, place.shape(), null);
      // Some entries of such a folder can be made, as in /tmp.
      boolean partly =
          place.isFolder()
              && !write.explicit()
              && (judge.command().isWritable(place.path()) || judge.isOwnTemp(place.path()));
      refused |= !write.allowed() && !partly;
    }
    return refused ? FileAnswer.error(Errno.EACCES) : FileAnswer.ALLOWED;
  }

  private FileAnswer make(String operation, ResolvedPath place, FileRules.Shape shape) {
    return place.isDevice() && !place.exists()
        ? refuseDevice(operation, place)
        : judge.create(operation, place, shape);
  }

  /** Answers a change of the file itself, which leave to write to a device does not cover. */
  private FileAnswer alter(String operation, ResolvedPath place) {
    return place.isDevice() && place.exists()
        ? refuseDevice(operation, place)
        : judge.change(operation, place);
  }

  static FileAnswer refuseDevice(String operation, ResolvedPath place) {
    Verdict verdict =
        Verdict.forbid("default (devices)", "a device can be opened, but not changed");
    return FileAnswer.refused(Violation.Kind.WRITE, operation, place.path(), verdict);
  }
}
