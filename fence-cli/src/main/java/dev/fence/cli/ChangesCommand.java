package dev.fence.cli;

import dev.fence.Change;
import dev.fence.ChangeJournal;
import dev.fence.SandboxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "changes show|undo: what the newest tracked run in this folder changed.",
    footer = {"", "Exit code: 1 if there is no such run, or if an undo would lose a later change."})
final class ChangesCommand implements Callable<Integer> {
  @Parameters(paramLabel = "show|undo", arity = "0..1", description = "The default is show.")
  String action = "show";

  @Option(names = "--diff", description = "Show a patch that git apply takes.")
  boolean diff;

  @Option(names = "--json", description = "Show JSON.")
  boolean json;

  @Option(names = "--force", description = "Undo even what was changed from outside since.")
  boolean force;

  @Option(
      names = "--back",
      paramLabel = "N",
      description = "Take the run that came N before the newest.")
  int back;

  @Option(
      names = "--journal-folder",
      paramLabel = "DIR",
      description = "Where the run was told to keep its journal.")
  @Nullable String journalFolder;

  @Override
  public Integer call() {
    boolean undo = action.equals("undo");
    if (!undo && !action.equals("show")) {
      throw Exit.invalid("action", action, "use fence changes show or fence changes undo");
    }
    if (undo ? diff || json : force) {
      throw Exit.usage("--diff and --json go with changes show, and --force with changes undo.");
    }
    if (back < 0) {
      throw Exit.invalid("--back", Integer.toString(back), "give 0 for the newest run, or more");
    }
    Path here = NativeText.workingDirectory();
    Optional<ChangeJournal> found =
        journalFolder == null
            ? ChangeJournal.find(here, back)
            : ChangeJournal.find(here, back, NativeText.path(journalFolder));
    if (found.isEmpty()) {
      Console.note(
          (back == 0 ? "no tracked run" : "no tracked run that far back")
              + " is kept for "
              + NativeText.shown(here)
              + ". Run a command there with --track-changes.");
      return Exit.NO;
    }
    try (ChangeJournal journal = found.get()) {
      return undo ? undo(journal) : show(journal);
    }
  }

  private int show(ChangeJournal journal) {
    if (json) {
      Console.print(diff ? journal.toJsonWithDiffs() : journal.toJson());
      return Exit.OK;
    }
    List<Change> changes = journal.changes();
    if (changes.isEmpty()) {
      Console.note("no changes");
    } else if (diff) {
      DiffPrinter.print(changes);
    } else {
      changes.forEach(change -> Console.print(change.toString()));
    }
    return Exit.OK;
  }

  private int undo(ChangeJournal journal) {
    int count = journal.changes().size();
    try {
      if (force) {
        journal.forceRollback();
      } else {
        journal.rollback();
      }
    } catch (SandboxException e) {
      if (e.reason() != SandboxException.Reason.CONFLICT) {
        throw e;
      }
      Console.note(String.valueOf(e.getMessage()));
      return Exit.NO;
    }
    Console.note(count == 0 ? "no changes to undo" : "undid " + counted(count));
    return Exit.OK;
  }

  static String counted(int changes) {
    return changes + (changes == 1 ? " change" : " changes");
  }
}
