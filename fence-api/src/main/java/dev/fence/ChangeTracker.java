package dev.fence;

import dev.fence.journal.Journal;
import dev.fence.journal.JournalStore;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.Limits;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Backend;
import dev.fence.spi.Disk;
import dev.fence.text.HostEnvironment;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The journal of a sandbox, as the sandbox or one of its sessions uses it. Thread-safe. */
final class ChangeTracker implements AutoCloseable {
  /** What a builder was told. */
  record Request(List<Path> folders, @Nullable Path journalFolder, boolean keep) {}

  private final Journal journal;
  private final Checkpoint beginning;
  private final Runnable beforeRollback;

  private ChangeTracker(Journal journal, Journal.Mark beginning, Runnable beforeRollback) {
    this.journal = journal;
    this.beginning = new Checkpoint(beginning);
    this.beforeRollback = beforeRollback;
  }

  /** Starts a journal, in a place that suits the rules. */
  static ChangeTracker open(Request request, Backend backend, Rules rules) {
    String directory = rules.files().context().directory();
    List<String> folders = outermost(request.folders(), directory);
    long limit = Limits.journal(rules.settings());
    Journal journal =
        Journal.create(
            stores(request, backend.disk(), folders.get(0), rules.files()),
            new Journal.Options(
                directory, folders, limit, request.keep(), backend.announcesChanges()));
    return new ChangeTracker(journal, journal.beginning(), () -> {});
  }

  /** Returns the view of a session that opens now. */
  ChangeTracker forSession(Runnable stopCommands) {
    return new ChangeTracker(journal, journal.mark(), stopCommands);
  }

  TrackedCommand newCommand() {
    return new TrackedCommand(journal);
  }

  Checkpoint beginning() {
    return beginning;
  }

  Checkpoint checkpoint() {
    return new Checkpoint(journal.mark());
  }

  List<Change> changesSince(Checkpoint checkpoint) {
    return Change.of(journal.changesSince(checkpoint.mark));
  }

  void rollback(Checkpoint checkpoint, boolean force) {
    journal.requireValid(checkpoint.mark);
    beforeRollback.run();
    journal.rollback(checkpoint.mark, force);
  }

  /** Removes the journal of a sandbox that could not be built, lest it pass for the newest run. */
  void discard() {
    journal.close(false);
  }

  @Override
  public void close() {
    journal.close();
  }

  private static List<String> outermost(List<Path> given, String directory) {
    TreeSet<String> sorted = new TreeSet<>();
    for (Path folder : given) {
      String real = RealPath.onHost(directory, PathText.of(folder)).path();
      if (!Files.isDirectory(PathText.toPath(real))) {
        throw Text.invalid(
            "folder to track", PathText.of(folder), "there is no such folder; create it first");
      }
      sorted.add(real);
    }
    List<String> folders = new ArrayList<>();
    for (String folder : sorted) {
      if (folders.stream().noneMatch(outer -> PathText.isWithin(folder, outer))) {
        folders.add(folder);
      }
    }
    return folders;
  }

  /** Returns the places for the journal, the best first. */
  private static List<JournalStore> stores(
      Request request, Disk disk, String tracked, FileRules files) {
    List<JournalStore> stores = new ArrayList<>();
    stores.add(new JournalStore(disk, storeIn(request.journalFolder())));
    if (request.keep() || request.journalFolder() != null) {
      return stores;
    }
    String name = "fence-journals-" + System.getProperty("user.name").replaceAll("\\W", "_");
    stores.add(new JournalStore(disk, real(Path.of("/var/tmp", name))));
    // To hide a folder inside a writable one, every read has to be judged.
    stores.sort(
        Comparator.comparing((JournalStore store) -> !store.isBeside(tracked))
            .thenComparing(
                store ->
                    files
                        .checkWrite(RealPath.plain(store.path()), FileRules.Shape.OTHER)
                        .allowed()));
    stores.add(new JournalStore(disk, real(Path.of(System.getProperty("java.io.tmpdir"), name))));
    return stores;
  }

  /** Returns the store in a folder that the caller chose, or else the user's own. */
  static String storeIn(@Nullable Path chosen) {
    if (chosen != null) {
      return PathText.child(real(chosen), "fence-journals");
    }
    String state = HostEnvironment.variables().getOrDefault("XDG_STATE_HOME", "");
    String base = state.startsWith("/") ? state : HostEnvironment.home() + "/.local/state";
    return RealPath.onHost("/", base + "/fence/journals").path();
  }

  static String real(Path path) {
    return RealPath.onHost(HostEnvironment.directory(), PathText.of(path)).path();
  }

  /** Adds the rules that keep commands from all journals in the store. */
  Settings hideJournal(Settings settings) {
    List<String> store = List.of(Glob.escape(journal.store()));
    // A read deny would have every open reported, which the caller has not asked for.
    boolean quiet =
        settings.flag(Key.QUIET_READS)
            || (settings.list(Key.DENY_READ).isEmpty() && !settings.has(Key.PRIVATE_HOME));
    return settings
        .with(Key.DENY_READ, store)
        .with(Key.DENY_WRITE, store)
        .with(Key.QUIET_READS, quiet);
  }

  Optional<String> remedyFor(Verdict refusal) {
    return Journal.remedyFor(refusal, Glob.escape(journal.store()));
  }

  static SandboxException notTracked() {
    return new SandboxException(
        SandboxException.Reason.INVALID_INPUT,
        "This sandbox does not track changes. Call trackChanges() on its builder.");
  }
}
