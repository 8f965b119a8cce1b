package dev.fence.linux.supervisor;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;

/**
 * Keeps the names in a hidden folder from being listed under Landlock. The right to list a folder
 * holds for all that lies below it, and the folders above a hidden one have to stay listable.
 */
final class ListingCalls {
  private ListingCalls() {}

  static long handle(TrappedCall call, FileRules files) {
    Fs.Link folder = Fs.readLink(Fs.AT_FDCWD, call.proc("fd/" + call.intArg(0)));
    String path = folder.target();
    if (path == null) {
      return folder.error() == Errno.ENOENT ? -Errno.EBADF : -folder.error();
    }
    if (!path.startsWith("/")) {
      return -Errno.ENOTDIR;
    }
    Verdict verdict = files.checkRead(RealPath.plain(path));
    return verdict.explicit()
        ? call.refuse(Violation.Kind.READ, "list", path, verdict, Errno.EACCES)
        : TrappedCall.PROCEED;
  }
}
