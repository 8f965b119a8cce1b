package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Syscall;
import dev.fence.policy.Devices;
import dev.fence.policy.FileRules;
import dev.fence.policy.PathText;
import dev.fence.policy.ProtectedPaths;
import dev.fence.policy.RealPath;
import dev.fence.policy.Verdict;
import java.nio.ByteBuffer;

/** Decodes the calls that open or change files. The supervisor never carries one out itself. */
final class FileCalls {
  private static final int CWD = Fs.AT_FDCWD;
  private static final int NOFOLLOW = Fs.AT_SYMLINK_NOFOLLOW;

  private final Places places;
  private final FileJudge judge;
  private final Moves moves;
  private final ProtectedPaths protectedPaths;
  private final boolean judgesReads;

  FileCalls(
      Places places,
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

  long handle(Call call) {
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

  private long metadata(Call call) {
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

  private Place plain(Call call, int arg, int flags) {
    return places.at(call, CWD, call.arg(arg), flags);
  }

  /** Resolves the descriptor in one argument with the path in the next. */
  private Place at(Call call, int arg, int flags) {
    return places.at(call, call.intArg(arg), call.arg(arg + 1), flags);
  }

  private Place descriptor(Call call) {
    return places.descriptor(call, call.intArg(0));
  }

  private long openat2(Call call) {
    ByteBuffer how = call.struct(call.arg(2), 24);
    int flags = (int) how.getLong(0);
    if ((flags & Fs.O_PATH) != 0
        || (!judgesReads && (flags & (Fs.O_ACCMODE | Fs.O_CREAT | Fs.O_TRUNC)) == 0)) {
      return Call.PROCEED;
    }
    String path = call.path(call.arg(1));
    if ((how.getLong(16) & Fs.RESOLVE_IN_ROOT) != 0) {
      // Without symlinks and dots, the path means the same as a relative one.
      Place place = places.at(call, call.intArg(0), "./" + path, true);
      if (!place.real().links().isEmpty() || PathText.names(path).contains("..")) {
        return -Errno.ENOSYS;
      }
      path = "./" + path;
    }
    return open(call, call.intArg(0), path, flags);
  }

  private long open(Call call, int folder, String path, int flags) {
    if ((flags & Fs.O_PATH) != 0) {
      return Call.PROCEED;
    }
    boolean creates = (flags & Fs.O_CREAT) != 0;
    boolean exclusive = creates && (flags & Fs.O_EXCL) != 0;
    Place place = places.at(call, folder, path, !exclusive && (flags & Fs.O_NOFOLLOW) == 0);
    if (isHeldAlready(place, flags)) {
      return Call.PROCEED;
    }
    if ((flags & Fs.O_TMPFILE) != 0 && place.state() == Place.State.PRESENT) {
      RealPath unnamed = RealPath.plain(PathText.child(place.path(), "#unnamed"));
      return judge.answer(
          call, "create", place, judge.checkWrite(unnamed, FileRules.Shape.OTHER, null));
    }
    if (exclusive || (creates && !place.exists())) {
      return judge.create(call, "create", place, FileRules.Shape.OTHER);
    }
    if (place.state() == Place.State.SYMLINK) {
      return -Errno.ELOOP;
    }
    if ((flags & (Fs.O_ACCMODE | Fs.O_TRUNC)) != 0) {
      return judge.change(call, "write", place);
    }
    return judgesReads ? judge.read(call, "read", place) : Call.PROCEED;
  }

  /** Opening /dev/stdout and its kin gains nothing if the descriptor allows as much. */
  private static boolean isHeldAlready(Place place, int flags) {
    if (place.heldFlags() < 0) {
      return false;
    }
    int held = place.heldFlags() & Fs.O_ACCMODE;
    int wanted = flags & Fs.O_ACCMODE;
    boolean reads = wanted != Fs.O_WRONLY;
    boolean writes = wanted != Fs.O_RDONLY || (flags & Fs.O_TRUNC) != 0;
    return (!reads || held != Fs.O_WRONLY) && (!writes || held != Fs.O_RDONLY);
  }

  private long make(Call call, Place place, FileRules.Shape shape) {
    String operation = shape == FileRules.Shape.FOLDER ? "mkdir" : "create";
    return isDevice(place) && !place.exists()
        ? refuseDevice(call, operation, place)
        : judge.create(call, operation, place, shape);
  }

  private long makeFolder(Call call, Place place) {
    long result = make(call, place, FileRules.Shape.FOLDER);
    if (result == Call.PROCEED
        && !judge.isCommandMade(place.path())
        && place.state() == Place.State.ABSENT) {
      call.revalidate();
      protectedPaths.noteCreated(
          isCloneIntoEmptyFolder(call, place) ? PathText.parent(place.path()) : place.path());
    }
    return result;
  }

  /**
   * A clone into an empty folder creates the whole tree there, just as one that makes the folder.
   */
  private static boolean isCloneIntoEmptyFolder(Call call, Place place) {
    return PathText.name(place.path()).equals(".git")
        && Fs.list(PathText.parent(place.reach()), 0) != null
        && call.commandLine().contains("clone");
  }

  /** Answers a change of the file itself, which leave to write to a device does not cover. */
  private long alter(Call call, String operation, Place place) {
    return isDevice(place) && place.exists()
        ? refuseDevice(call, operation, place)
        : judge.change(call, operation, place);
  }

  static boolean isDevice(Place place) {
    return place.state() != Place.State.NAMELESS
        && Devices.governs(place.path())
        && !place.path().startsWith("/dev/pts/");
  }

  static long refuseDevice(Call call, String operation, Place place) {
    Verdict verdict =
        Verdict.forbid("default (devices)", "a device can be opened, but not changed");
    return call.refuse(Violation.Kind.WRITE, operation, place.path(), verdict, Errno.EACCES);
  }
}
