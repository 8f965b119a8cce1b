package dev.fence.linux.supervisor.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence.Violation;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says ahead of a checkout how git's changes to the files of a work tree would be answered. */
public record WorkTree(FileJudge judge, String top, String gitDirectory) {
  /** Returns whether a program is the host's git, and the repository is in a granted folder. */
  public boolean canBeQueriedWith(String program) {
    RealPath index = RealPath.plain(PathText.child(gitDirectory, "index"));
    return PathText.name(program).equals("git")
        && !check(program, null).allowed()
        && judge.files().checkWrite(index, FileRules.Shape.OTHER).allowed();
  }

  /** Answers for writing or removing a file, which is named as git lists it. */
  public FileAnswer replace(String file) {
    List<String> names = PathText.names(file);
    String path = PathText.child(top, String.join("/", names));
    // git refuses such names itself.
    if (names.contains("..") || names.contains(".") || check(path, null).allowed()) {
      return FileAnswer.ALLOWED;
    }
    String fresh = null;
    for (String at = path; at.length() > top.length() && !exists(at); at = PathText.parent(at)) {
      fresh = at;
    }
    boolean untouched =
        fresh == null
            ? Files.isDirectory(PathText.toPath(path), NOFOLLOW_LINKS) // a submodule
            : exists(gitDirectory + "/info/sparse-checkout");
    Verdict verdict = check(path, fresh);
    return untouched || verdict.allowed()
        ? FileAnswer.ALLOWED
        : FileAnswer.refused(Violation.Kind.WRITE, "check out", path, verdict);
  }

  private Verdict check(String path, @Nullable String fresh) {
    return judge.checkWrite(RealPath.plain(path), FileRules.Shape.OTHER, fresh);
  }

  private static boolean exists(String path) {
    return Files.exists(PathText.toPath(path), NOFOLLOW_LINKS);
  }
}
