package dev.fence.linux.plan;

import dev.fence.SandboxException;
import dev.fence.linux.kernel.Listing;
import dev.fence.text.PathText;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The folders that Landlock is given entry by entry. It cannot deny inside an allow, so these are
 * the readable folders above each hidden path, whether or not that exists.
 */
final class SplitFolders {
  /** A folder with more entries than this is granted whole. */
  static final int MAX_ENTRIES = 512;

  private final Map<String, Listing> listings = new TreeMap<>();

  /** A folder that has a hidden part and yet is granted whole, if there is one. */
  @Nullable String grantedWhole;

  /** When the listings were last found to be right. */
  volatile Instant listedAt = Instant.MAX;

  /** Lists the folders that need it. */
  void plan(AccessTree tree) {
    // The root is always split, because /dev holds the disks.
    if (tree.at("/") != Access.NONE) {
      Listing root = Listing.of("/", Integer.MAX_VALUE);
      if (root == null) {
        throw new SandboxException(
            SandboxException.Reason.FAILED,
            "Cannot list the root folder. The likely cause: Too many open files.");
      }
      listings.put("/", root);
    }
    tree.below("/")
        .forEach(
            (path, access) -> {
              if (access == Access.NONE) {
                splitAbove(path, tree);
              }
            });
    listedAt = Instant.now();
  }

  /** Goes from the top down, so that what is absent need not be looked for. */
  private void splitAbove(String hidden, AccessTree tree) {
    String folder = "/";
    for (String name : PathText.names(PathText.parent(hidden))) {
      Listing above = listings.get(folder);
      if (above != null && !above.inodes().containsKey(name)) {
        return;
      }
      folder = PathText.child(folder, name);
      if (tree.at(folder) == Access.READ && !listings.containsKey(folder)) {
        Listing listing = Listing.of(folder, MAX_ENTRIES);
        if (listing == null) {
          grantedWhole = FileBoundary.isFolder(folder) ? folder : grantedWhole;
          return;
        }
        listings.put(folder, listing);
      }
    }
  }

  /** Returns whether every folder still has the same entries. */
  boolean stillHolds() {
    for (Map.Entry<String, Listing> then : listings.entrySet()) {
      Listing now = Listing.of(then.getKey(), Integer.MAX_VALUE);
      if (now == null || !now.inodes().equals(then.getValue().inodes())) {
        return false;
      }
    }
    listedAt = Instant.now();
    return grantedWhole == null;
  }

  Map<String, Listing> listings() {
    return Collections.unmodifiableMap(listings);
  }
}
