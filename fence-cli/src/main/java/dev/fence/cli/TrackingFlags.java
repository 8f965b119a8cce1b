package dev.fence.cli;

import dev.fence.Change;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that have a run's changes tracked, and what they ask for once it has ended. */
final class TrackingFlags {
  private static final int MAX_LISTED = 40;

  @Option(
      names = "--track-changes",
      description = "Record the changes to this folder, for fence changes show and undo.")
  boolean trackHere;

  @Option(
      names = "--track-folder",
      paramLabel = "DIR",
      description = "Record the changes to that folder.")
  List<String> folders = new ArrayList<>();

  @Option(
      names = "--rollback",
      paramLabel = "always|on-failure|ask",
      description = "Track changes, and undo them when the command has ended.")
  @Nullable String rollback;

  @Option(
      names = "--journal-folder",
      paramLabel = "DIR",
      description = "Keep the journal there, not under $XDG_STATE_HOME/fence.")
  @Nullable String journalFolder;

  void addTo(Sandbox.Builder builder) {
    if (rollback != null && !List.of("always", "on-failure", "ask").contains(rollback)) {
      throw Exit.invalid("--rollback", rollback, "use always, on-failure or ask");
    }
    if (!trackHere && folders.isEmpty() && rollback == null) {
      if (journalFolder != null) {
        throw Exit.usage("--journal-folder tracks nothing by itself. Add --track-changes.");
      }
      return;
    }
    if (trackHere || folders.isEmpty()) {
      builder.trackChanges();
    }
    folders.forEach(folder -> builder.trackChanges(NativeText.path(folder)));
    if (journalFolder != null) {
      builder.journalFolder(NativeText.path(journalFolder));
    }
    builder.keepJournal();
  }

  /** Undoes the command's changes, if that was asked for. */
  void finish(Sandbox sandbox, Result result, int exitCode) {
    if (rollback == null || (rollback.equals("on-failure") && exitCode == Exit.OK)) {
      return;
    }
    List<Change> changes = result.changes();
    if (rollback.equals("ask") && (changes.isEmpty() || !confirm(changes))) {
      return;
    }
    sandbox.rollback();
    if (!changes.isEmpty()) {
      Console.note("undid " + ChangesCommand.counted(changes.size()));
    }
  }

  private static boolean confirm(List<Change> changes) {
    changes.stream().limit(MAX_LISTED).forEach(change -> Console.toError("  " + change + "\n"));
    if (changes.size() > MAX_LISTED) {
      Console.toError("  and " + (changes.size() - MAX_LISTED) + " more\n");
    }
    boolean undo = Console.confirm("Undo " + ChangesCommand.counted(changes.size()) + "?");
    if (!undo) {
      Console.note("the changes stay; fence changes undo still takes them back");
    }
    return undo;
  }
}
