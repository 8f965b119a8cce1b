package dev.fence.linux.supervisor.file;

import static java.util.Objects.requireNonNull;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.policy.Verdict;
import dev.fence.rules.file.CreatedPaths;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathClaims;
import dev.fence.rules.file.ProtectedPaths;
import dev.fence.spi.ChangeObserver;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sees a file call through: keeps other changes away while it is judged and performed, tells the
 * observers, and notes what it has made. Thread-safe.
 */
public final class FileChanges {
  /** The broker, for the call at hand. */
  public interface Performer {
    /** Ends the call with an error. */
    void refuse(FileAnswer answer);

    /** Returns whether a refusal is only to be reported, as in an audit, and reports it if so. */
    default boolean excuses(FileAnswer answer) {
      return false;
    }

    /** Lets the broker perform the call, and does not wait for that. */
    void allow();

    /** Has the call performed. Returns what is then at its last path, or null if it failed. */
    Fs.@Nullable Status perform();

    /** Lets the broker perform an open, but with no right to write. */
    void allowForReading();

    /** Ends the call with success, since what it asked for has been done. */
    void succeed();

    /** Returns the caller's arguments. */
    List<String> commandLine();
  }

  private final Supplier<FileCalls> calls;
  private final TempEntries temp;
  private final CreatedFiles sockets;
  private final List<ChangeObserver> observers;

  /**
   * Prepares for one command.
   *
   * @param calls gives the judge for the rules as they are now
   * @param sockets takes the Unix sockets that the command binds
   */
  public FileChanges(
      Supplier<FileCalls> calls,
      TempEntries temp,
      CreatedFiles sockets,
      List<ChangeObserver> observers) {
    this.calls = calls;
    this.temp = temp;
    this.sockets = sockets;
    this.observers = observers;
  }

  /** Judges a call, and has it performed if it is allowed. */
  public void handle(FileRequest request, Performer broker) throws InterruptedException {
    PathClaims claims = calls.get().judge().files().protectedPaths().claims();
    ChangeObserver.FileChange change = request.change();
    if (change == null && request.operation() != FileRequest.Operation.BIND) {
      claims.awaitQuiet(request.paths());
      FileAnswer answer = calls.get().answer(request);
      if (answer.allowed() || broker.excuses(answer)) {
        broker.allow();
      } else {
        broker.refuse(answer);
      }
      return;
    }
    try (PathClaims.Claim claim = claims.claim(request.paths())) {
      FileCalls now = calls.get();
      FileJudge judge = now.judge();
      FileAnswer answer = now.answer(request);
      OrdinaryWork ordinary = new OrdinaryWork(judge, request, broker::commandLine);
      if (answer.allowed()
          || ordinary.admitsRemoval()
          || ordinary.admitsSubmodule()
          || broker.excuses(answer)) {
        observed(request, judge, broker, () -> perform(request, judge, broker));
      } else if (GitConfigUpdate.isWanted(judge, request)) {
        updateGitConfig(request, judge, broker);
      } else if (ordinary.touchesMarker()) {
        broker.allowForReading();
      } else {
        broker.refuse(answer);
      }
    }
  }

  private void updateGitConfig(FileRequest request, FileJudge judge, Performer broker) {
    try (GitConfigUpdate update = new GitConfigUpdate(judge, request)) {
      FileAnswer answer = update.judge();
      if (!answer.allowed()) {
        broker.refuse(answer);
        return;
      }
      observed(
          request,
          judge,
          broker,
          () -> {
            if (!update.install()) {
              broker.refuse(FileAnswer.error(Errno.EIO));
              return false;
            }
            broker.succeed();
            return true;
          });
    }
  }

  private boolean perform(FileRequest request, FileJudge judge, Performer broker) {
    List<Consumer<Fs.Status>> notes = notesFor(request, judge, broker);
    Fs.Status made = broker.perform();
    if (made != null) {
      notes.forEach(note -> note.accept(made));
    }
    return made != null;
  }

  /** Tells the observers before and after an act, which returns whether it succeeded. */
  private void observed(
      FileRequest request, FileJudge judge, Performer broker, BooleanSupplier act) {
    ChangeObserver.FileChange change = request.change();
    List<ChangeObserver> told = new ArrayList<>();
    boolean succeeded = false;
    try {
      for (ChangeObserver observer : observers) {
        if (change != null && concerns(observer, request, judge)) {
          Verdict verdict = observer.before(change);
          if (verdict != null) {
            broker.refuse(
                FileAnswer.refused(Violation.Kind.WRITE, "change", change.path(), verdict));
            return;
          }
          told.add(observer);
        }
      }
      succeeded = true; // for all that is known, should the broker be killed before it answers
      succeeded = act.getAsBoolean();
    } finally {
      for (ChangeObserver observer : told) {
        observer.after(requireNonNull(change), succeeded);
      }
    }
  }

  private static boolean concerns(ChangeObserver observer, FileRequest request, FileJudge judge) {
    boolean moves = request.operation() == FileRequest.Operation.RENAME;
    return request.paths().stream()
        .anyMatch(
            path ->
                observer.folders().stream()
                        .anyMatch(
                            folder ->
                                PathText.isWithin(path, folder)
                                    || (moves && PathText.isWithin(folder, path)))
                    && (observer.observesTempFiles() || !judge.isOwnTemp(path)));
  }

  /** Works out, while the old state can still be seen, what to remember if the call succeeds. */
  private List<Consumer<Fs.Status>> notesFor(
      FileRequest request, FileJudge judge, Performer broker) {
    FileRequest.Operation operation = request.operation();
    boolean renames = operation == FileRequest.Operation.RENAME;
    ResolvedPath target = request.last();
    if (target.exists() && !renames) {
      return List.of();
    }
    String path = target.path();
    ProtectedPaths protectedPaths = judge.files().protectedPaths();
    CreatedPaths created = protectedPaths.created();
    List<Consumer<Fs.Status>> notes = new ArrayList<>();
    if (renames && !request.has(Fs.RENAME_EXCHANGE)) {
      notes.add(made -> created.moved(request.first().path(), path));
    }
    boolean newFolder =
        operation == FileRequest.Operation.MKDIR
            || (renames
                && request.first().isFolder()
                && judge.isCommandMade(request.first().path()));
    if ((newFolder && !judge.isCommandMade(PathText.parent(path)) && !judge.isOwnTemp(path))
        || ((newFolder || !request.first().isFolder())
            && protectedPaths.isFirstName(PathText.name(path)))) {
      notes.add(made -> created.note(path, CreatedFiles.Identity.of(made)::isAt));
    }
    if (operation == FileRequest.Operation.MKDIR
        && OrdinaryWork.isCloneIntoEmptyFolder(path, broker::commandLine)) {
      notes.add(
          made ->
              created.note(PathText.parent(path), CreatedFiles.Identity.of(target.status())::isAt));
    }
    if (TempEntries.isCommon(PathText.parent(path))
        && !judge.files().checkWrite(target.real(), FileRules.Shape.OTHER).allowed()) {
      notes.add(made -> temp.claim(made, path));
    }
    if (operation == FileRequest.Operation.BIND) {
      notes.add(made -> sockets.add(made, path));
    }
    return notes;
  }
}
