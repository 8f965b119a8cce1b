package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Recognises, among the calls that a built-in protection refuses, those that plant nothing. Any
 * program can claim to be git, so what it claims only ever decides between two safe outcomes.
 *
 * @param commandLine gives the caller's arguments
 */
record OrdinaryWork(FileJudge judge, FileRequest request, Supplier<List<String>> commandLine) {
  private static final List<String> GIT_REMOVES =
      List.of("clean", "rm", "submodule--helper", "worktree");

  /** Allows removing an old clone's protected path, and notes that it must not come back. */
  boolean admitsRemoval() {
    ResolvedPath place = request.first();
    if (request.operation() != FileRequest.Operation.REMOVE || !place.exists()) {
      return false;
    }
    Optional<String> holder =
        judge.files().removableFrom(place.real(), place.shape()).filter(folder -> !isCheckout());
    holder.ifPresent(judge.files().protectedPaths()::noteEmptied);
    return holder.isPresent();
  }

  /** A checkout removes a file only to write it anew, which would fail and leave none. */
  private boolean isCheckout() {
    List<String> argv = commandLine.get();
    return !argv.isEmpty()
        && PathText.name(argv.get(0)).equals("git")
        && Collections.disjoint(argv, GIT_REMOVES);
  }

  /** Allows the {@code .git} file of a submodule that is cloned into its empty folder. */
  boolean admitsSubmodule() {
    ResolvedPath place = request.first();
    if (request.operation() != FileRequest.Operation.OPEN
        || place.state() != ResolvedPath.State.ABSENT
        || !judge.checkWrite(place, FileRules.Shape.FOLDER, null).allowed()
        || !isCloneIntoEmptyFolder(place.path(), commandLine)) {
      return false;
    }
    judge
        .files()
        .protectedPaths()
        .created()
        .note(PathText.parent(place.path()), CreatedFiles.Identity.of(place.status())::isAt);
    return judge.create("create", place, FileRules.Shape.OTHER).allowed();
  }

  /**
   * A clone into an empty folder creates the whole tree there, just as one that makes the folder.
   */
  static boolean isCloneIntoEmptyFolder(String path, Supplier<List<String>> commandLine) {
    return PathText.name(path).equals(".git")
        && Fs.list(PathText.parent(path), 0) != null
        && commandLine.get().contains("clone");
  }

  /**
   * uv keeps an empty {@code .git} in its cache, and opens it for writing to be sure of it. Whether
   * the {@code .gitignore} beside it is writable tells whether the folder is granted.
   */
  boolean touchesMarker() {
    ResolvedPath place = request.first();
    return request.operation() == FileRequest.Operation.OPEN
        && PathText.name(place.path()).equals(".git")
        && request.has(Fs.O_CREAT)
        && !request.has(Fs.O_TRUNC | Fs.O_APPEND | Fs.O_EXCL)
        && place.exists()
        && place.status().isFile()
        && PathText.toPath(place.path()).toFile().length() == 0
        && judge.checkRead(place).allowed()
        && judge
            .files()
            .checkWrite(RealPath.plain(place.path() + "ignore"), FileRules.Shape.OTHER)
            .allowed();
  }
}
