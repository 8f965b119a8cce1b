package dev.fence.journal;

import dev.fence.SandboxException;
import dev.fence.spi.Disk.FileId;
import dev.fence.text.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;

/** Takes a journal back to a position: checks that nothing would be lost, undoes, and tidies up. */
final class Rollback {
  private static final int MAX_NAMED = 50;

  private Rollback() {}

  static void to(int position, Ledger ledger, Conflicts.Standard standard, boolean force) {
    try {
      Past past = new Past(ledger, position);
      if (!force) {
        refuseIfAny(Conflicts.find(ledger, past, standard), "were changed from outside since");
      }
      Undo undo = new Undo(ledger, past);
      SortedSet<String> lost = undo.prepare();
      if (!force && !lost.isEmpty()) {
        ledger.sweep();
        refuseIfAny(lost, "cannot come back, since their files were removed from outside");
      }
      Map<FileId, FileId> replaced = undo.run();
      ledger.add(new Entry.Rewound(position, replaced));
      ledger.flushIfPossible();
      ledger.sweep();
      // The links that just went have moved the change times of the restored files.
      for (String path : past.items.keySet()) {
        ledger.add(new Entry.Settled(path, ledger.look(path)));
      }
      ledger.flushIfPossible();
    } catch (IOException e) {
      throw failure("The undo is not complete", e, "Remove the cause, and undo again");
    }
  }

  private static void refuseIfAny(SortedSet<String> paths, String why) {
    if (paths.isEmpty()) {
      return;
    }
    StringBuilder message = new StringBuilder("Nothing was undone. These paths " + why + ":");
    List<String> named = paths.stream().limit(MAX_NAMED).toList();
    named.forEach(path -> message.append("\n  ").append(Text.printable(path)));
    if (paths.size() > named.size()) {
      message.append("\n  and ").append(paths.size() - named.size()).append(" more");
    }
    message.append("\nSave what you need of them, then use forceRollback, or undo --force.");
    throw new SandboxException(SandboxException.Reason.CONFLICT, message.toString());
  }

  static SandboxException failure(String what, IOException cause, String remedy) {
    return new SandboxException(
        SandboxException.Reason.FAILED, what + ": " + reason(cause) + ". " + remedy + ".", cause);
  }

  static String reason(IOException cause) {
    String text = String.valueOf(cause.getMessage());
    if (cause instanceof FileSystemException e && e.getReason() == null) {
      if (cause instanceof AccessDeniedException) {
        text += ": Permission denied";
      } else if (cause instanceof NoSuchFileException) {
        text += ": No such file or directory";
      }
    }
    return Text.printable(text);
  }
}
