package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Optional;

/** Finds the repository that a linked worktree commits to. */
final class GitWorktree {
  private static final int MAX_POINTER_BYTES = 8192;

  private GitWorktree() {}

  /** Returns the shared git directory of the linked worktree that holds a folder, if any. */
  static Optional<String> commonDirectory(String folder) {
    String top = folder;
    while (top.length() > 1 && !Files.exists(PathText.toPath(PathText.child(top, ".git")))) {
      top = PathText.parent(top);
    }
    String pointer = PathText.child(top, ".git");
    // Anyone can write a .git file. Only a repository that points back at it has agreed to it.
    return follow(pointer, "gitdir: ")
        .filter(own -> follow(own + "/gitdir", "").equals(Optional.of(pointer)))
        .filter(own -> PathText.name(PathText.parent(own)).equals("worktrees"))
        .map(own -> PathText.parent(PathText.parent(own)))
        .filter(common -> Files.isDirectory(PathText.toPath(PathText.child(common, "objects"))))
        .filter(common -> Files.isRegularFile(PathText.toPath(PathText.child(common, "HEAD"))));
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
