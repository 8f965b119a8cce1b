package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import org.jspecify.annotations.Nullable;

/**
 * Judges renames and hard links, which give a file a name under which other rules apply.
 *
 * @param crossesFolders whether the kernel layer lets a file move to another folder at all
 */
record Moves(FileJudge judge, boolean crossesFolders) {
  FileAnswer link(ResolvedPath from, ResolvedPath to) {
    if (!from.exists()) {
      return FileAnswer.error(Errno.ENOENT);
    }
    if (to.exists()) {
      return FileAnswer.error(Errno.EEXIST);
    }
    Verdict source = judge.checkWrite(from, FileRules.Shape.OTHER, null);
    if (from.isDevice() || to.isDevice() || (!source.allowed() && !source.explicit())) {
      return FileAnswer.error(Errno.EXDEV); // as between mounts; git and package managers then copy
    }
    return judge
        .answer("link", from, source)
        .then(() -> judge.create("link", to, from.shape()))
        .then(() -> checkFolders("link", from, to));
  }

  FileAnswer rename(ResolvedPath from, ResolvedPath to, int flags) {
    if (from.isDevice() || to.isDevice()) {
      return FileCalls.refuseDevice("rename", from.isDevice() ? from : to);
    }
    if ((flags & Fs.RENAME_NOREPLACE) != 0 && from.exists() && to.exists()) {
      return FileAnswer.error(Errno.EEXIST);
    }
    return move(from, to)
        .then(() -> (flags & Fs.RENAME_EXCHANGE) != 0 ? move(to, from) : FileAnswer.ALLOWED)
        .then(() -> checkFolders("rename", from, to));
  }

  private FileAnswer move(ResolvedPath from, ResolvedPath to) {
    FileAnswer ends =
        judge
            .change("rename", from)
            .then(
                () ->
                    to.shape() == FileRules.Shape.SYMLINK
                        ? judge.change("rename", to)
                        : FileAnswer.ALLOWED);
    if (!from.isFolder() || from.is(ResolvedPath.NAMELESS)) {
      return ends.then(() -> judge.put("rename", to, from.shape(), null));
    }
    String fresh = judge.isCommandMade(from.path()) ? to.path() : null;
    // A folder must not carry a denied path away, or bring one into being.
    return ends.then(() -> judge.put("rename", to, FileRules.Shape.FOLDER, fresh))
        // Most names in .idea are protected, and one could appear after the contents were checked.
        .then(
            () ->
                to.path().endsWith("/.idea")
                    ? checkEntry(to.path() + "/workspace.xml", FileRules.Shape.OTHER, fresh)
                    : FileAnswer.ALLOWED)
        .then(
            () ->
                judge
                    .command()
                    .checkContents(
                        from.path(),
                        (rest, shape) ->
                            checkEntry(from.path() + rest, shape, null)
                                .then(() -> checkEntry(to.path() + rest, shape, fresh))))
        // As between mounts, upon which mv copies the files one by one.
        .then(
            () ->
                PlainPaths.couldMissAFile(judge.files(), from.path(), to.path())
                    ? FileAnswer.error(Errno.EXDEV)
                    : FileAnswer.ALLOWED);
  }

  private FileAnswer checkEntry(String path, FileRules.Shape shape, @Nullable String fresh) {
    Verdict verdict = judge.checkWrite(RealPath.plain(path), shape, fresh);
    return verdict.allowed()
        ? FileAnswer.ALLOWED
        : FileAnswer.refused(Violation.Kind.WRITE, "rename", path, verdict);
  }

  private FileAnswer checkFolders(String operation, ResolvedPath from, ResolvedPath to) {
    if (crossesFolders || PathText.parent(from.path()).equals(PathText.parent(to.path()))) {
      return FileAnswer.ALLOWED;
    }
    Verdict verdict =
        Verdict.forbid(
            "Landlock ABI 1 (no moves between folders)",
            "copy instead, or use Linux 5.19 or the bubblewrap backend");
    return new FileAnswer(
        Errno.EXDEV, Refusal.of(Violation.Kind.WRITE, operation, to.path(), verdict));
  }
}
