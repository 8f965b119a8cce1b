package dev.fence.journal;

import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One line of a journal. Names and files are recorded apart, because a file can have several names
 * and can change them. Contents are files beside the log, which an entry names.
 */
sealed interface Entry {
  /** A file's metadata. */
  record Saved(Status status, Map<String, String> attributes) {}

  /** What things were before a change. A checkpoint is a position among these entries. */
  sealed interface Earlier extends Entry {}

  /** What a path led to. */
  record Name(String path, @Nullable Saved was) implements Earlier {}

  /** What a file was before it was changed in place. */
  record Altered(Saved was) implements Earlier {}

  /** What a file held. */
  record Copy(FileId id, String blob, long size) implements Earlier {}

  /** A file lost a name, and the journal holds a hard link to it. */
  record Kept(FileId id) implements Earlier {}

  /** Something outside had changed a path since a command did. */
  record Foreign(String path) implements Earlier {}

  /** What follows is from one scan of the tree. Its ids mean nothing in any other scan. */
  record Scanned() implements Earlier {}

  /** The first entry: where the commands ran, and what is tracked. */
  record Header(String directory, List<String> folders) implements Entry {}

  /** A command or an undo may be changing a path. */
  record Touched(String path) implements Entry {}

  /** How a command or an undo left a path. Any difference from this comes from outside. */
  record Settled(String path, @Nullable Status status) implements Entry {}

  /** A file is gone for good, so that the next one with its id is another. */
  record Retired(FileId id) implements Entry {}

  /** An undo began to change files. */
  record Undoing() implements Entry {}

  /** An undo is complete. It made some files anew, and the entries that remain now mean those. */
  record Rewound(int position, Map<FileId, FileId> replaced) implements Entry {}

  /** What a snapshot holds for a path. The blob is empty unless that is a regular file. */
  record Baseline(String path, @Nullable Saved was, String blob) implements Entry {}

  /** Whether differences from the snapshot are, from here on, the work of a command. */
  record Watching(boolean on) implements Entry {}
}
