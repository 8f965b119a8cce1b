package dev.fence.journal;

import dev.fence.spi.Disk.Status;
import org.jspecify.annotations.Nullable;

/** Tells from two statuses of one path whether something has happened to it in between. */
final class Stamps {
  private static final int OWNER_BITS = 0700;
  private static final int OWNER_READS = 0400;

  private Stamps() {}

  /** Compares all that an undo restores and a status shows, but for a folder's time. */
  static boolean lookAlike(Status one, Status other) {
    return one.mode() == other.mode()
        && one.owner() == other.owner()
        && one.group() == other.group()
        && (one.isFolder()
            || (one.size() == other.size()
                && one.modified() == other.modified()
                && one.target().equals(other.target())));
  }

  /**
   * Returns whether nobody has changed a path.
   *
   * @param strict whether the change time counts, which shows even an edit that hides its traces
   */
  static boolean isUntouched(@Nullable Status then, @Nullable Status now, boolean strict) {
    if (then == null || now == null) {
      return then == null && now == null;
    }
    if (then.isFolder()) {
      // A crash may have left on the permissions that OwnerDisk lifts.
      return (then.mode() | OWNER_BITS) == (now.mode() | OWNER_BITS);
    }
    // Journals move the change time too, as they link, unlink or lift permissions.
    boolean timeTells = strict && then.links() == now.links() && (now.mode() & OWNER_READS) != 0;
    return lookAlike(then, now) && (!timeTells || then.changed() == now.changed());
  }
}
