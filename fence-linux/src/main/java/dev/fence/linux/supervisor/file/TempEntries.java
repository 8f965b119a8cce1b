package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.rules.file.FileRules;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/** Knows which entries of the temp folders are the command's own. Thread-safe. */
public final class TempEntries {
  private final FileBoundary boundary;
  private final @Nullable String tempFolder;
  private final CreatedFiles created;

  /**
   * Prepares for one command.
   *
   * @param tempFolder the host folder that {@code TMPDIR} names, if there is one
   */
  public TempEntries(FileBoundary boundary, @Nullable String tempFolder, CreatedFiles created) {
    this.created = created;
    this.boundary = boundary;
    this.tempFolder = tempFolder;
  }

  /**
   * Returns whether all of a user's programs keep entries in a folder, as JVMs do their counters.
   */
  static boolean isCommon(String folder) {
    return FileRules.TEMP_ROOTS.contains(folder)
        || (folder.startsWith("/tmp/hsperfdata_") && PathText.parent(folder).equals("/tmp"));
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
    if (slash > 0
        && isCommon(entry)
        && status != null
        && status.isFolder()
        && !created.contains(status)) {
      status = Fs.linkStatus(PathText.child(entry, PathText.names(path.substring(slash)).get(0)));
    }
    return boundary.isShared(root) && (status == null || created.contains(status)) ? root : null;
  }

  /** Notes that the command has put a file of its own at a path. */
  void claim(Fs.Status file, String path) {
    if (boundary.isShared(String.valueOf(FileRules.tempRootOf(path)))) {
      created.prune();
      created.add(file, path);
    }
  }
}
