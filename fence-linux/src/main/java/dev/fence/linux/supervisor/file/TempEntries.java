package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.process.TrappedCall;
import dev.fence.rules.file.FileRules;
import dev.fence.text.PathText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Knows which entries of the temp folders are the command's own. */
public final class TempEntries {
  private final FileBoundary boundary;
  private final @Nullable String tempFolder;
  private final CreatedFiles births = new CreatedFiles();

  /**
   * Prepares for one command.
   *
   * @param tempFolder the host folder that {@code TMPDIR} names, if there is one
   */
  public TempEntries(FileBoundary boundary, @Nullable String tempFolder) {
    this.boundary = boundary;
    this.tempFolder = tempFolder;
  }

  boolean isInTempFolder(String path) {
    return tempFolder != null && PathText.isWithin(path, tempFolder);
  }

  /** Returns the temp root if a path is the command's own there, or is free to become so. */
  @Nullable String ownRoot(String path) {
    String root = FileRules.tempRootOf(path);
    if (root == null || root.equals(path)) {
      return root != null && boundary.isPrivate(root) ? root : null;
    }
    int slash = path.indexOf('/', root.length() + 1);
    String entry = slash < 0 ? path : path.substring(0, slash);
    if (boundary.isPrivate(root)) {
      return boundary.showsHost(entry) ? null : root;
    }
    Fs.Status status = Fs.linkStatus(entry);
    return boundary.isShared(root) && (status == null || births.contains(status)) ? root : null;
  }

  /** Notes that a call is about to put a file of the command's own at a place. */
  void claim(TrappedCall call, ResolvedPath place) {
    if (boundary.isShared(PathText.parent(place.path()))) {
      births.prune();
      births.expect(call, place);
    }
  }

  public void settle(int callingThread) {
    births.settle(callingThread);
  }

  /** Returns the command's entries in the host's temp folders. */
  public List<String> leftovers() {
    return births.survivors();
  }
}
