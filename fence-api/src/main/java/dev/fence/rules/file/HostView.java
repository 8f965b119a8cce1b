package dev.fence.rules.file;

import dev.fence.policy.Verdict;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.stream.Stream;

/** Answers for a path of the host what a command that starts now could do with it. */
public final class HostView {
  private HostView() {}

  /** Judges reading. */
  public static Verdict checkRead(FileRules files, RealPath target) {
    Verdict verdict = files.checkRead(target);
    if (!verdict.allowed()) {
      return verdict;
    }
    // The symlinks in a rule are recreated for the command. Others are hidden like any file.
    return Stream.concat(Stream.of(target.path()), target.links().keySet().stream())
        .filter(path -> isHidden(files, path))
        .filter(
            path -> files.readGrants().stream().noneMatch(rule -> rule.links().containsKey(path)))
        .findFirst()
        .map(HostView::hidden)
        .orElse(verdict);
  }

  private static boolean isHidden(FileRules files, String path) {
    String root = FileRules.tempRootOf(path);
    String directory = files.context().directory();
    return root != null
        && !root.equals(path)
        && files.context().tempSpace() == PathContext.TempSpace.PRIVATE
        && !files.isGrantedInTemp(path, root)
        && !(PathText.isWithin(path, directory) && PathText.isWithin(directory, root));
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
        || files.context().tempSpace() == PathContext.TempSpace.TMPDIR_ONLY) {
      return verdict;
    }
    String entry = PathText.child(root, PathText.names(path.substring(root.length())).get(0));
    return Files.exists(PathText.toPath(entry), LinkOption.NOFOLLOW_LINKS)
        ? verdict
        : files.checkOwnTemp(path, root, true);
  }
}
