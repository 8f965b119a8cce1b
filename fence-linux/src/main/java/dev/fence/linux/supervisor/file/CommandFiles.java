package dev.fence.linux.supervisor.file;

import dev.fence.policy.Verdict;
import dev.fence.rules.file.FileRules;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** What the judge needs to know beside the rules: how one command's files stand now. */
public interface CommandFiles {
  /** Returns whether the kernel lets a path be written. */
  boolean isWritable(String path);

  /** Returns whether a path lies in the host folder that {@code TMPDIR} names. */
  boolean isInTempFolder(String path);

  /** Returns whether a path lies in a temp folder that covers the host's. */
  boolean isInPrivateTemp(String path);

  /** Returns the temp root if a path is the command's own there, or is free to become so. */
  @Nullable String ownTempRoot(String path);

  /** Corrects what the device rules say about a path, if it is a terminal's. */
  Verdict checkTerminal(String path, Verdict byPolicy);

  /** Returns whether the host has a path, which a mount may hide from the command. */
  boolean existsOnHost(String path);

  /** Asks about each entry below a folder, given by the rest of its path, until one is refused. */
  FileAnswer checkContents(String folder, BiFunction<String, FileRules.Shape, FileAnswer> check);
}
