package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.ProtectedPaths;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.nio.ByteBuffer;

/** Decodes the calls that open or change files. The supervisor never carries one out itself. */
public final class FileCalls {
  private static final int CWD = Fs.AT_FDCWD;
  private static final int NOFOLLOW = Fs.AT_SYMLINK_NOFOLLOW;

  private final PathResolver places;
  private final FileJudge judge;
  private final Moves moves;
  private final ProtectedPaths protectedPaths;
  private final boolean judgesReads;

  public FileCalls(
      PathResolver places,
      FileJudge judge,
      Moves moves,
      ProtectedPaths protectedPaths,
      boolean judgesReads) {
    this.places = places;
    this.judge = judge;
    this.moves = moves;
    this.protectedPaths = protectedPaths;
    this.judgesReads = judgesReads;
  }

  public long handle(TrappedCall call) {
    return switch (call.syscall) {
      case OPEN -> open(call, CWD, call.path(call.arg(0)), call.intArg(1));
      case OPENAT -> open(call, call.intArg(0), call.path(call.arg(1)), call.intArg(2));
      case OPENAT2 -> openat2(call);
      case CREAT -> open(call, CWD, call.path(call.arg(0)), Fs.O_WRONLY | Fs.O_CREAT | Fs.O_TRUNC);
      case TRUNCATE -> judge.change(call, "write", plain(call, 0, 0));
      case MKDIR -> makeFolder(call, plain(call, 0, NOFOLLOW));
      case MKDIRAT -> makeFolder(call, at(call, 0, NOFOLLOW));
      case MKNOD -> make(call, plain(call, 0, NOFOLLOW), FileRules.Shape.OTHER);
      case MKNODAT -> make(call, at(call, 0, NOFOLLOW), FileRules.Shape.OTHER);
      case SYMLINK -> make(call, plain(call, 1, NOFOLLOW), FileRules.Shape.SYMLINK);
      case SYMLINKAT -> make(call, at(call, 1, NOFOLLOW), FileRules.Shape.SYMLINK);
      case UNLINK, RMDIR -> alter(call, "delete", plain(call, 0, NOFOLLOW));
      case UNLINKAT -> alter(call, "delete", at(call, 0, NOFOLLOW));
      case RENAME -> moves.rename(call, plain(call, 0, NOFOLLOW), plain(call, 1, NOFOLLOW), 0);
      case RENAMEAT -> moves.rename(call, at(call, 0, NOFOLLOW), at(call, 2, NOFOLLOW), 0);
      case RENAMEAT2 ->
          moves.rename(call, at(call, 0, NOFOLLOW), at(call, 2, NOFOLLOW), call.intArg(4));
      case LINK -> moves.link(call, plain(call, 0, NOFOLLOW), plain(call, 1, NOFOLLOW));
      case LINKAT -> {
        int follow = (call.intArg(4) & Fs.AT_SYMLINK_FOLLOW) == 0 ? NOFOLLOW : 0;
        yield moves.link(
            call, at(call, 0, follow | (call.intArg(4) & Fs.AT_EMPTY_PATH)), at(call, 2, NOFOLLOW));
      }
      default -> metadata(call);
    };
  }

  private long metadata(TrappedCall call) {
    return switch (call.syscall) {
      case CHMOD -> alter(call, "chmod", plain(call, 0, 0));
      case FCHMOD -> alter(call, "chmod", descriptor(call));
      case FCHMODAT -> alter(call, "chmod", at(call, 0, 0));
      case FCHMODAT2 -> alter(call, "chmod", at(call, 0, call.intArg(3)));
      case CHOWN -> alter(call, "chown", plain(call, 0, 0));
      case LCHOWN -> alter(call, "chown", plain(call, 0, NOFOLLOW));
      case FCHOWN -> alter(call, "chown", descriptor(call));
      case FCHOWNAT -> alter(call, "chown", at(call, 0, call.intArg(4)));
      case UTIME, UTIMES -> judge.change(call, "touch", plain(call, 0, 0));
      case FUTIMESAT, UTIMENSAT -> {
        int flags = call.syscall == Syscall.UTIMENSAT ? call.intArg(3) : 0;
        yield judge.change(call, "touch", call.arg(1) == 0 ? descriptor(call) : at(call, 0, flags));
      }
      case SETXATTR, REMOVEXATTR -> alter(call, "setattr", plain(call, 0, 0));
      case LSETXATTR, LREMOVEXATTR -> alter(call, "setattr", plain(call, 0, NOFOLLOW));
      case FSETXATTR, FREMOVEXATTR, IOCTL -> alter(call, "setattr", descriptor(call));
      case SETXATTRAT, REMOVEXATTRAT -> alter(call, "setattr", at(call, 0, call.intArg(2)));
      case FILE_SETATTR -> alter(call, "setattr", at(call, 0, call.intArg(4)));
      default -> throw new IllegalStateException("no handler for this call");
    };
  }

  private ResolvedPath plain(TrappedCall call, int arg, int flags) {
    return places.at(call, CWD, call.arg(arg), flags);
  }

  /** Resolves the descriptor in one argument with the path in the next. */
  private ResolvedPath at(TrappedCall call, int arg, int flags) {
    return places.at(call, call.intArg(arg), call.arg(arg + 1), flags);
  }

  private ResolvedPath descriptor(TrappedCall call) {
    return places.descriptor(call, call.intArg(0));
  }

  private long openat2(TrappedCall call) {
    ByteBuffer how = call.struct(call.arg(2), 24);
    int flags = (int) how.getLong(0);
    if ((flags & Fs.O_PATH) != 0
        || (!judgesReads && (flags & (Fs.O_ACCMODE | Fs.O_CREAT | Fs.O_TRUNC)) == 0)) {
      return TrappedCall.PROCEED;
    }
    String path = call.path(call.arg(1));
    if ((how.getLong(16) & Fs.RESOLVE_IN_ROOT) != 0) {
      // Without symlinks and dots, the path means the same as a relative one.
      ResolvedPath place = places.at(call, call.intArg(0), "./" + path, true);
      if (!place.real().links().isEmpty() || PathText.names(path).contains("..")) {
        return -Errno.ENOSYS;
      }
      path = "./" + path;
    }
    return open(call, call.intArg(0), path, flags);
  }

  private long open(TrappedCall call, int folder, String path, int flags) {
    if ((flags & Fs.O_PATH) != 0) {
      return TrappedCall.PROCEED;
    }
    boolean creates = (flags & Fs.O_CREAT) != 0;
    boolean exclusive = creates && (flags & Fs.O_EXCL) != 0;
    ResolvedPath place = places.at(call, folder, path, !exclusive && (flags & Fs.O_NOFOLLOW) == 0);
    if (isHeldAlready(place, flags)) {
      return TrappedCall.PROCEED;
    }
    if ((flags & Fs.O_TMPFILE) != 0 && place.state() == ResolvedPath.State.PRESENT) {
      RealPath unnamed = RealPath.plain(PathText.child(place.path(), "#unnamed"));
      return judge.answer(
          call, "create", place, judge.checkWrite(unnamed, FileRules.Shape.OTHER, null));
    }
    if (exclusive || (creates && !place.exists())) {
      return judge.create(call, "create", place, FileRules.Shape.OTHER);
    }
    if (place.state() == ResolvedPath.State.SYMLINK) {
      return -Errno.ELOOP;
    }
    if ((flags & (Fs.O_ACCMODE | Fs.O_TRUNC)) != 0) {
      return judge.change(call, "write", place);
    }
    return judgesReads ? judge.read(call, "read", place) : TrappedCall.PROCEED;
  }

  /** Opening /dev/stdout and its kin gains nothing if the descriptor allows as much. */
  private static boolean isHeldAlready(ResolvedPath place, int flags) {
    if (place.heldFlags() < 0) {
      return false;
    }
    int held = place.heldFlags() & Fs.O_ACCMODE;
    int wanted = flags & Fs.O_ACCMODE;
    boolean reads = wanted != Fs.O_WRONLY;
    boolean writes = wanted != Fs.O_RDONLY || (flags & Fs.O_TRUNC) != 0;
    return (!reads || held != Fs.O_WRONLY) && (!writes || held != Fs.O_RDONLY);
  }

  private long make(TrappedCall call, ResolvedPath place, FileRules.Shape shape) {
    String operation = shape == FileRules.Shape.FOLDER ? "mkdir" : "create";
    return isDevice(place) && !place.exists()
        ? refuseDevice(call, operation, place)
        : judge.create(call, operation, place, shape);
  }

  private long makeFolder(TrappedCall call, ResolvedPath place) {
    long result = make(call, place, FileRules.Shape.FOLDER);
    if (result == TrappedCall.PROCEED
        && !judge.isCommandMade(place.path())
        && place.state() == ResolvedPath.State.ABSENT) {
      call.revalidate();
      protectedPaths.noteCreated(
          isCloneIntoEmptyFolder(call, place) ? PathText.parent(place.path()) : place.path());
    }
    return result;
  }

  /**
   * A clone into an empty folder creates the whole tree there, just as one that makes the folder.
   */
  private static boolean isCloneIntoEmptyFolder(TrappedCall call, ResolvedPath place) {
    return PathText.name(place.path()).equals(".git")
        && Fs.list(PathText.parent(place.reach()), 0) != null
        && call.commandLine().contains("clone");
  }

  /** Answers a change of the file itself, which leave to write to a device does not cover. */
  private long alter(TrappedCall call, String operation, ResolvedPath place) {
    return isDevice(place) && place.exists()
        ? refuseDevice(call, operation, place)
        : judge.change(call, operation, place);
  }

  static boolean isDevice(ResolvedPath place) {
    return place.state() != ResolvedPath.State.NAMELESS
        && Devices.governs(place.path())
        && !place.path().startsWith("/dev/pts/");
  }

  static long refuseDevice(TrappedCall call, String operation, ResolvedPath place) {
    Verdict verdict =
        Verdict.forbid("default (devices)", "a device can be opened, but not changed");
    return call.refuse(Violation.Kind.WRITE, operation, place.path(), verdict, Errno.EACCES);
  }
}
