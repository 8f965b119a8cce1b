package dev.fence.journal;

import dev.fence.SandboxException;
import dev.fence.policy.Verdict;
import dev.fence.spi.ChangeObserver;
import dev.fence.task.Background;
import dev.fence.task.Cleanup;
import dev.fence.task.Log;
import dev.fence.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The journal of a sandbox while its commands run. Marks divide it: before the first change to a
 * path after a mark, what was there is saved. Thread-safe.
 */
public final class Journal implements AutoCloseable {
  /**
   * What a journal is for.
   *
   * @param limit how many bytes it may copy
   * @param kept whether it outlives {@link #close}
   * @param observed whether the backend announces changes; if not, a snapshot finds them
   */
  public record Options(
      String directory, List<String> folders, long limit, boolean kept, boolean observed) {}

  /** A moment to which one can go back. */
  public static final class Mark {
    private final Journal journal;
    private final int position;
    private final int rewinds;

    private Mark(Journal journal) {
      this.journal = journal;
      position = journal.ledger.history.earlier.size();
      rewinds = journal.ledger.history.rewinds.size();
    }
  }

  private static final Log LOG = Log.of(Journal.class);

  /** How often a running command's files are looked at, to tell later edits from its own. */
  private static final Duration BEAT = Duration.ofMillis(200);

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** How much of the changed files a list of changes holds in memory. */
  private static final long HELD_BYTES = 32 << 20;

  private final JournalStore store;
  private final JournalFolder folder;
  private final Options options;
  private final Ledger ledger;
  private final Recorder recorder;
  private final @Nullable Snapshot snapshot;
  private final Mark beginning;
  private final List<Recorder.Pending> underWay = new ArrayList<>();
  private int running;
  private int waitingForQuiet;
  private boolean beating;
  private boolean closed;

  private Journal(JournalStore store, JournalFolder folder, Options options) {
    this.store = store;
    this.folder = folder;
    this.options = options;
    ledger =
        new Ledger(
            new Entry.Header(options.directory(), options.folders()),
            new History(),
            store.disk(),
            new LogFile(JournalFolder.logOf(folder.path)),
            folder.path,
            options.limit());
    recorder = new Recorder(ledger);
    snapshot = options.observed() ? null : new Snapshot(ledger);
    beginning = new Mark(this);
  }

  /** Starts a journal in the first of these stores that can take one. It scans nothing. */
  public static Journal create(List<JournalStore> stores, Options options) {
    List<String> problems = new ArrayList<>();
    for (JournalStore store : stores) {
      Journal journal = null;
      try {
        journal = new Journal(store, store.create(options.directory()), options);
        journal.ledger.add(journal.ledger.header);
        journal.ledger.log.flush();
        return journal;
      } catch (IOException e) {
        if (journal != null) {
          journal.close(false);
        }
        problems.add(Text.quoted(store.path()) + " (" + Rollback.reason(e) + ")");
      }
    }
    throw new SandboxException(
        SandboxException.Reason.FAILED,
        "Cannot keep a journal of changes in "
            + String.join(" or ", problems)
            + ". Set XDG_STATE_HOME to a folder that you can write.");
  }

  /** Returns the folder that commands must not reach. */
  public String store() {
    return store.path();
  }

  /** Returns the remedy if a refusal is by the rules that hide the store, which no user wrote. */
  public static Optional<String> remedyFor(Verdict refusal, String storePattern) {
    String place = "(" + storePattern + ")";
    return List.of("denyRead" + place, "denyWrite" + place).contains(refusal.rule())
        ? Optional.of(
            "keep the command out of that folder, which holds the journals of changes, or move"
                + " them with journalFolder or --journal-folder")
        : Optional.empty();
  }

  /** Returns the moment at which the journal began. */
  public Mark beginning() {
    return beginning;
  }

  /** Returns the present moment. */
  public synchronized Mark mark() {
    return mark(running > 0);
  }

  private Mark mark(boolean commandsRun) {
    awaitQuiet();
    try {
      if (snapshot != null && commandsRun) {
        snapshot.watch();
        ledger.settleAll();
      } else {
        catchUp();
      }
      recorder.forget();
      Mark mark = new Mark(this);
      if (commandsRun) {
        recorder.saveOpenFiles();
      }
      return mark;
    } catch (IOException e) {
      throw Rollback.failure("Cannot save the tracked files", e, "To go on, " + remedy(e));
    }
  }

  /** A change that is half done belongs to neither side of a mark. */
  private void awaitQuiet() {
    waitingForQuiet++;
    await(underWay::isEmpty, PATIENCE);
    waitingForQuiet--;
    notifyAll();
    if (closed) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "This sandbox is closed, and its changes are no longer tracked. Ask before close().");
    }
  }

  /** Lets other threads use the journal until something holds, or for some time at most. */
  private void await(BooleanSupplier condition, Duration most) {
    long deadline = System.nanoTime() + most.toNanos();
    boolean interrupted = false;
    while (!condition.getAsBoolean() && System.nanoTime() < deadline) {
      try {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Brings the record of what commands have done, and how they left it, up to the present. */
  private void catchUp() throws IOException {
    if (snapshot != null) {
      if (running > 0) {
        snapshot.watch();
      } else {
        snapshot.stopWatching();
      }
    }
    if (snapshot != null || running == 0) {
      ledger.settleAll();
    } else {
      recorder.settle(underWay);
    }
    ledger.flushIfPossible();
  }

  /** Says what differs between a mark and now. */
  public synchronized List<Difference> changesSince(Mark mark) {
    awaitQuiet();
    requireValid(mark);
    return differences(mark, null);
  }

  private List<Difference> differences(Mark mark, @Nullable Set<String> only) {
    try {
      catchUp();
      List<Difference> found =
          Difference.find(
              ledger,
              new Past(ledger, mark.position),
              item -> only == null || only.contains(item.path()));
      Difference.hold(found, HELD_BYTES);
      return found;
    } catch (IOException e) {
      throw Rollback.failure("Cannot tell what has changed", e, "To go on, " + remedy(e));
    }
  }

  /** Makes the tracked folders what they were at a mark. */
  public synchronized void rollback(Mark mark, boolean force) {
    // The end of a session's command is reported a moment before that of its last process.
    await(() -> running == 0, BEAT.multipliedBy(2));
    if (running > 0) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "Nothing was undone, because commands of this sandbox still run. Wait for them or"
              + " destroy them, and close its pools, before a rollback.");
    }
    var unused = mark(false);
    requireValid(mark);
    Rollback.to(mark.position, ledger, Conflicts.Standard.LIVE, force);
  }

  /** Throws unless one can go back to a mark. */
  public synchronized void requireValid(Mark mark) {
    List<Integer> rewinds = ledger.history.rewinds;
    if (mark.journal != this) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "That checkpoint belongs to another sandbox. Use one that this sandbox gave.");
    }
    if (rewinds.subList(mark.rewinds, rewinds.size()).stream().anyMatch(to -> to < mark.position)) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "That checkpoint is gone, since a rollback went back to before it. Take a new one.");
    }
  }

  /** Notes that a command is about to start. */
  public synchronized Run begin() {
    Run run = new Run(mark(true));
    running++;
    if (snapshot != null) {
      startBeating();
    }
    return run;
  }

  private void startBeating() {
    if (!beating) {
      beating = true;
      Background.run(this::beat);
    }
  }

  private synchronized void beat() {

    try {
      while (running > 0 && !closed && (snapshot != null || !ledger.history.unsettled.isEmpty())) {
        await(() -> running == 0 || closed, BEAT);
        if (running > 0 && !closed) {
          recorder.settle(underWay);
          ledger.flushIfPossible();
          ledger.log.beat();
        }
      }
    } catch (IOException e) {
      LOG.debug("The changed files could not be looked at", e);
    } finally {
      beating = false;
    }
  }

  private String remedy(IOException cause) {
    return cause instanceof Ledger.FullException
        ? "raise the limit with limitJournal or --journal-limit, or track less"
        : "remove that cause, or leave the path untracked; the journal is in "
            + Text.quoted(store.path());
  }

  /** One command, from its start until the last of its processes has ended. */
  public final class Run implements ChangeObserver {
    private final Mark start;

    /** What this command asked to change. */
    private final Set<String> paths = new HashSet<>();

    private boolean ended;

    private Run(Mark start) {
      this.start = start;
    }

    @Override
    public List<String> folders() {
      return options.folders();
    }

    @Override
    public @Nullable Verdict before(FileChange change) {
      synchronized (Journal.this) {
        await(() -> waitingForQuiet == 0, PATIENCE);
        Recorder.Pending pending = new Recorder.Pending(change);
        try {
          if (ended || closed) {
            throw new IOException("the command has ended");
          }
          recorder.before(pending);
        } catch (IOException e) {
          recorder.after(pending, false);
          return Verdict.forbid(
              "trackChanges(), which could not save it first: " + Rollback.reason(e), remedy(e));
        }
        underWay.add(pending);
        paths.addAll(pending.paths);
        startBeating();
        return null;
      }
    }

    @Override
    public void after(FileChange change, boolean succeeded) {
      synchronized (Journal.this) {
        for (Recorder.Pending pending : underWay) {
          if (pending.change.equals(change)) {
            underWay.remove(pending);
            recorder.after(pending, succeeded);
            break;
          }
        }
        if (waitingForQuiet > 0) {
          Journal.this.notifyAll();
        }
      }
    }

    /** Says what the command has changed so far. */
    public List<Difference> changes() {
      synchronized (Journal.this) {
        awaitQuiet();
        requireValid(start);
        return differences(start, snapshot == null ? paths : null);
      }
    }

    /** Ends the command and lists its changes, with no rollback in between. */
    public List<Difference> endWithChanges() {
      synchronized (Journal.this) {
        end();
        return changes();
      }
    }

    /** Notes that no process of the command is left. */
    public void end() {
      synchronized (Journal.this) {
        if (!ended && !closed) {
          awaitQuiet();
          ended = true;
          running--;
          try {
            if (running == 0) {
              catchUp();
            }
          } catch (IOException e) {
            LOG.debug("The changed files could not be looked at; the next use will say so", e);
          }
          Journal.this.notifyAll();
        }
      }
    }
  }

  /** Removes the journal, unless it is to be kept, and those that have had their time. */
  @Override
  public void close() {
    close(options.kept());
  }

  /** Closes the journal, and keeps it or not whatever its options say. */
  public synchronized void close(boolean keep) {
    if (closed) {
      return;
    }
    closed = true;
    notifyAll();
    ledger.flushIfPossible();
    Cleanup.quietly(ledger.log);
    if (!keep) {
      Cleanup.quietly(() -> folder.delete(store.disk()));
    }
    Cleanup.quietly(store::prune);
    folder.close();
    store.tidy();
  }
}
