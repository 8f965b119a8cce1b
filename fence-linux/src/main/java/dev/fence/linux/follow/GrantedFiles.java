package dev.fence.linux.follow;

import dev.fence.Violation;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Listing;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * What the kernel's grants are tied to. A mount or a Landlock rule holds for a file and not for its
 * name, so it misses what the host puts there later, and goes along when the host renames the file.
 */
final class GrantedFiles {
  private final FileBoundary boundary;
  private final Instant listedAt;

  /** By granted path. */
  final Map<String, Fs.Status> tiedTo;

  GrantedFiles(FileBoundary boundary) {
    this.boundary = boundary;
    listedAt = boundary.listedAt();
    tiedTo = new ConcurrentHashMap<>(boundary.grantedFiles());
  }

  /** Returns whether Landlock may let the command read what is at a hidden path now. */
  boolean opens(String hidden) {
    if (Fs.linkStatus(hidden) == null) {
      return false;
    }
    for (String at = hidden; at.length() > 1; at = PathText.parent(at)) {
      Fs.Status status = Fs.linkStatus(at);
      if (status != null && isGranted(at, status)) {
        return true;
      }
    }
    return false;
  }

  /**
   * An entry that was removed before Landlock got it leaves its inode number to another file. Times
   * of birth tell only on a disk of this machine: a server has its own clock, and overlayfs gives a
   * new time to a file that it copies up.
   */
  private boolean isNewerThanListings(Fs.Status status) {
    return status.isOnBlockDevice() && Instant.EPOCH.plusNanos(status.born()).isAfter(listedAt);
  }

  private boolean isGranted(String path, Fs.Status status) {
    for (Map.Entry<String, Fs.Status> grant : tiedTo.entrySet()) {
      if (isSameFile(status, grant.getValue()) && isGrantedWhole(grant.getKey())) {
        return true;
      }
    }
    for (Map.Entry<String, Listing> split : boundary.splitFolders().entrySet()) {
      Listing listing = split.getValue();
      for (Map.Entry<String, Long> entry : listing.inodes().entrySet()) {
        // A listing gives the inode that lies beneath a mount.
        boolean same =
            status.device() == listing.folder().device()
                ? status.inode() == entry.getValue() && !isNewerThanListings(status)
                : path.equals(PathText.child(split.getKey(), entry.getKey()));
        if (same && isGrantedWhole(PathText.child(split.getKey(), entry.getKey()))) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean isGrantedWhole(String path) {
    return boundary.isShown(path) && !boundary.splitFolders().containsKey(path);
  }

  static boolean isSameFile(Fs.Status one, Fs.Status other) {
    return one.inode() == other.inode() && one.device() == other.device();
  }

  /** Reports the granted paths at which the command did not get the host's present file. */
  void reportReplaced(FileRules files, Consumer<Refusal> refusals) {
    tiedTo.forEach(
        (path, then) -> {
          Fs.Status now = Fs.linkStatus(path);
          if (now != null && !isSameFile(now, then) && isAllowed(files, path)) {
            refusals.accept(
                refusal(
                    boundary.isWritable(path) ? Violation.Kind.WRITE : Violation.Kind.READ,
                    path,
                    "grant the folder that holds it, or start the command again"));
          }
        });
  }

  /**
   * Reports the entries of split folders that the command could not read. Whether it tried is not
   * known, so they matter only if it failed.
   */
  void reportLateEntries(FileRules files, boolean failed, Consumer<Refusal> refusals) {
    boundary
        .splitFolders()
        .forEach(
            (folder, then) -> {
              Fs.Status status = Fs.linkStatus(folder);
              if (status == null || (!failed && status.modified() == then.folder().modified())) {
                return;
              }
              // Other programs add entries to a folder such as /var/tmp all the time.
              boolean newOnesMatter = failed && PathText.isWithin(folder, files.context().home());
              Listing now = Objects.requireNonNullElse(Listing.of(folder, Integer.MAX_VALUE), then);
              now.inodes()
                  .forEach(
                      (name, inode) -> {
                        Long old = then.inodes().get(name);
                        String path = PathText.child(folder, name);
                        if ((old == null ? newOnesMatter : !old.equals(inode))
                            && !tiedTo.containsKey(path)
                            && isAllowed(files, path)) {
                          Refusal late =
                              refusal(
                                  Violation.Kind.READ,
                                  path,
                                  "start the command again, or add reportReads()");
                          refusals.accept(failed ? late : late.asNoise());
                        }
                      });
            });
  }

  static boolean isAllowed(FileRules files, String path) {
    return files.checkRead(RealPath.plain(path)).allowed();
  }

  private static Refusal refusal(Violation.Kind kind, String path, String remedy) {
    String why =
        "the kernel's grant, which misses a file that the host replaced or added during the run";
    return Refusal.of(kind, Refusal.FOLLOW, path, Verdict.forbid(why, remedy));
  }
}
