package dev.fence.linux.supervisor.file;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the real file system for the judge.
 *
 * @param rootPath the path by which this JVM reaches the sandbox's root folder
 */
public record LiveCommandFiles(
    FileBoundary boundary, TempEntries temp, Terminals terminals, String rootPath)
    implements CommandFiles {
  @Override
  public boolean isWritable(String path) {
    return boundary.isWritable(path);
  }

  @Override
  public boolean isInTempFolder(String path) {
    return temp.isInTempFolder(path);
  }

  @Override
  public boolean isInPrivateTemp(String path) {
    String root = FileRules.tempRootOf(path);
    return root != null && boundary.isPrivate(root);
  }

  @Override
  public @Nullable String ownTempRoot(String path) {
    return temp.ownRoot(path);
  }

  @Override
  public Verdict checkTerminal(String path, Verdict byPolicy) {
    return terminals.check(path, byPolicy);
  }

  @Override
  public boolean existsOnHost(String path) {
    return !PathText.isWithin(path, "/proc") && Fs.linkStatus(path) != null;
  }

  @Override
  public FileAnswer checkContents(
      String folder, BiFunction<String, FileRules.Shape, FileAnswer> check) {
    Contents contents = new Contents(folder, check);
    try {
      Files.walkFileTree(PathText.toPath(rootPath + folder), contents);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return contents.answer;
  }

  private final class Contents extends SimpleFileVisitor<Path> {
    private final String folder;
    private final BiFunction<String, FileRules.Shape, FileAnswer> check;
    private FileAnswer answer = FileAnswer.ALLOWED;

    Contents(String folder, BiFunction<String, FileRules.Shape, FileAnswer> check) {
      this.folder = folder;
      this.check = check;
    }

    private String rest(Path entry) {
      return PathText.of(entry).substring(rootPath.length() + folder.length());
    }

    @Override
    public FileVisitResult preVisitDirectory(Path entry, BasicFileAttributes attributes) {
      String rest = rest(entry);
      return goOn(rest.isEmpty() ? answer : check.apply(rest, FileRules.Shape.FOLDER));
    }

    @Override
    public FileVisitResult visitFile(Path entry, BasicFileAttributes attributes) {
      return goOn(
          check.apply(
              rest(entry),
              attributes.isSymbolicLink() ? FileRules.Shape.SYMLINK : FileRules.Shape.OTHER));
    }

    /** Making a folder unreadable must not hide what it holds. One that has gone holds nothing. */
    @Override
    public FileVisitResult visitFileFailed(Path entry, IOException failure) {
      if (failure instanceof NoSuchFileException
          || !(failure instanceof AccessDeniedException || isUnreachable(entry))) {
        return FileVisitResult.CONTINUE;
      }
      Verdict verdict =
          Verdict.forbid(
              "default (protected paths)", "make the folder readable, so that it can be checked");
      return goOn(
          FileAnswer.refused(Violation.Kind.WRITE, "rename", folder + rest(entry), verdict));
    }

    /**
     * Tells an entry that was replaced as it was visited from one that cannot be visited at all.
     */
    private static boolean isUnreachable(Path entry) {
      int fd = Fs.open(PathText.of(entry), Fs.O_PATH | Fs.O_NOFOLLOW);
      boolean unreachable =
          fd < 0 ? fd != -Errno.ENOENT && fd != -Errno.ENOTDIR : Fs.status(fd).isFolder();
      Sys.close(fd);
      return unreachable;
    }

    @Override
    public FileVisitResult postVisitDirectory(Path entry, @Nullable IOException failure) {
      return failure == null ? FileVisitResult.CONTINUE : visitFileFailed(entry, failure);
    }

    private FileVisitResult goOn(FileAnswer latest) {
      answer = latest;
      return latest.allowed() ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
    }
  }
}
