package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.Optional;

/** Finds the git directory that a folder commits to. */
final class GitDirectories {
  private static final int MAX_POINTER_BYTES = 8192;

  private GitDirectories() {}

  /**
   * Returns the git directory of the repository, linked worktree or submodule that holds a folder.
   * A repository of the whole home folder, as some keep for their dotfiles, does not count.
   */
  static Optional<String> of(String folder, String home) {
    String pointer = pointerAbove(folder);
    if (PathText.isWithin(home, PathText.parent(pointer))) {
      return Optional.empty();
    }
    if (Files.isDirectory(PathText.toPath(pointer), LinkOption.NOFOLLOW_LINKS)) {
      return Optional.of(pointer).filter(GitDirectories::isGitDirectory);
    }
    return commonDirectory(folder).or(() -> ofSubmodule(pointer, home));
  }

  /** Anyone can write a .git file, so it counts only if it leads into the enclosing repository. */
  private static Optional<String> ofSubmodule(String pointer, String home) {
    Optional<String> enclosing = of(PathText.parent(PathText.parent(pointer)), home);
    return follow(pointer, "gitdir: ")
        .filter(own -> enclosing.filter(outer -> PathText.isWithin(own, outer)).isPresent())
        .filter(GitDirectories::isGitDirectory);
  }

  private static String pointerAbove(String folder) {
    String top = folder;
    while (top.length() > 1 && !Files.exists(PathText.toPath(PathText.child(top, ".git")))) {
      top = PathText.parent(top);
    }
    return PathText.child(top, ".git");
  }

  /** Returns the shared git directory of the linked worktree that holds a folder, if any. */
  static Optional<String> commonDirectory(String folder) {
    String pointer = pointerAbove(folder);
    // Anyone can write a .git file. Only a repository that points back at it has agreed to it.
    return follow(pointer, "gitdir: ")
        .filter(own -> follow(own + "/gitdir", "").equals(Optional.of(pointer)))
        .filter(own -> PathText.name(PathText.parent(own)).equals("worktrees"))
        .map(own -> PathText.parent(PathText.parent(own)))
        .filter(GitDirectories::isGitDirectory);
  }

  private static boolean isGitDirectory(String folder) {
    return Files.isDirectory(PathText.toPath(PathText.child(folder, "objects")))
        && Files.isRegularFile(PathText.toPath(PathText.child(folder, "HEAD")));
  }

  private static Optional<String> follow(String file, String prefix) {
    if (!Files.isRegularFile(PathText.toPath(file))) {
      return Optional.empty();
    }
    try (InputStream in = Files.newInputStream(PathText.toPath(file))) {
      String text = PathText.decode(in.readNBytes(MAX_POINTER_BYTES)).strip();
      return text.startsWith(prefix) && text.indexOf('\0') < 0
          ? Optional.of(
              RealPath.onHost(PathText.parent(file), text.substring(prefix.length())).path())
          : Optional.empty();
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }
}
