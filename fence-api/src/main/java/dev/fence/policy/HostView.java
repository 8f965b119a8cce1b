package dev.fence.policy;

import java.nio.file.Files;
import java.nio.file.LinkOption;

/** Answers for a path of the host what a command that starts now could do with it. */
public final class HostView {
  private HostView() {}

  /** Judges reading. */
  public static Verdict checkRead(FileRules files, RealPath target) {
    String path = target.path();
    Verdict verdict = files.checkRead(target);
    String root = FileRules.tempRootOf(path);
    boolean hidden =
        root != null
            && !root.equals(path)
            && files.surroundings().tempSpace() == Surroundings.TempSpace.PRIVATE
            && !files.isGrantedInTemp(path, root)
            && !(PathText.isWithin(path, files.surroundings().directory())
                && PathText.isWithin(files.surroundings().directory(), root));
    return hidden && verdict.allowed() ? hidden(path) : verdict;
  }

  /** Returns the refusal for a path of the host that the private temp space covers. */
  public static Verdict hidden(String path) {
    return Verdict.notGranted(
        "default (private temp space)", "add allowRead(" + Text.quoted(path) + ")");
  }

  /** Judges writing. */
  public static Verdict checkWrite(FileRules files, RealPath target) {
    String path = target.path();
    Verdict verdict = files.checkWrite(target, FileRules.Shape.OTHER);
    String root = FileRules.tempRootOf(path);
    if (verdict.allowed()
        || root == null
        || root.equals(path)
        || files.surroundings().tempSpace() == Surroundings.TempSpace.TMPDIR_ONLY) {
      return verdict;
    }
    String entry = PathText.child(root, PathText.names(path.substring(root.length())).get(0));
    return Files.exists(PathText.toPath(entry), LinkOption.NOFOLLOW_LINKS)
        ? verdict
        : files.checkOwnTemp(path, root, true);
  }
}
