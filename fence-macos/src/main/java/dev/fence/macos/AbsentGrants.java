package dev.fence.macos;

import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathRule;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Makes the granted folders in home that do not exist yet. A profile that let the command make
 * {@code ~/.gradle} would also let it move a prepared folder there. The last command of this JVM to
 * end removes those that stayed empty.
 */
final class AbsentGrants implements Closeable {
  private static final Log LOG = Log.of(AbsentGrants.class);
  private static final NavigableSet<String> MADE = new TreeSet<>();
  private static int commands;

  private AbsentGrants() {}

  static AbsentGrants make(FileRules files) {
    synchronized (MADE) {
      commands++;
      for (PathRule grant : files.writeGrants()) {
        if (files.isCreatedForTheRun(grant)) {
          make(grant.base());
        }
      }
    }
    return new AbsentGrants();
  }

  /** Returns whether the folder is there now, with no symlink on the way to it. */
  private static boolean make(String folder) {
    if (folder.length() > 1 && !make(PathText.parent(folder))) {
      return false;
    }
    if (!isFolder(folder)) {
      try {
        Files.createDirectory(PathText.toPath(folder));
        MADE.add(folder);
      } catch (IOException notOursToMake) {
        LOG.debug("A granted folder could not be created", notOursToMake);
      }
    }
    return isFolder(folder);
  }

  private static boolean isFolder(String path) {
    return Files.isDirectory(PathText.toPath(path), LinkOption.NOFOLLOW_LINKS);
  }

  @Override
  public void close() {
    synchronized (MADE) {
      if (--commands == 0) {
        MADE.descendingSet().forEach(AbsentGrants::removeIfEmpty);
        MADE.clear();
      }
    }
  }

  private static void removeIfEmpty(String folder) {
    Path path = PathText.toPath(folder);
    try {
      if (isFolder(folder) && path.toRealPath().equals(path)) {
        Files.delete(path);
      }
    } catch (IOException filled) {
      LOG.debug("A granted folder stays", filled);
    }
  }
}
