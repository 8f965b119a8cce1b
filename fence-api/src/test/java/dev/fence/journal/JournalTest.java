package dev.fence.journal;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.ChangeObserver.Operation;
import dev.fence.spi.Disk;
import dev.fence.spi.Disk.FileId;
import dev.fence.spi.Disk.Status;
import dev.fence.spi.PortableDisk;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Journals without a sandbox, on a disk that can die at any call. */
class JournalTest {
  private static final int SEEDS = Integer.getInteger("dev.fence.journal.seeds", 8);
  private static final Set<String> READS = Set.of("status", "attributes", "list", "read");

  enum Setting {
    /** Changes are announced, and the journal can link to the files. */
    BESIDE,
    /** Changes are announced, and the journal is on another file system. */
    ELSEWHERE,
    /** As on macOS. */
    SNAPSHOT
  }

  private static final class Killed extends Error {
    private static final long serialVersionUID = 1L;
  }

  private final Map<FileId, FileId> reusedIds = new HashMap<>();
  private Path root;
  private Path work;
  private int changesToLive = Integer.MAX_VALUE;

  @BeforeEach
  void makeFolders(@TempDir Path temp) throws IOException {
    root = temp.toRealPath();
    work = Files.createDirectory(root.resolve("work"));
  }

  private JournalStore store(Setting setting) {
    Disk real = new PortableDisk();
    String store = root.resolve("store").toString();
    Object disk =
        Proxy.newProxyInstance(
            Disk.class.getClassLoader(),
            new Class<?>[] {Disk.class},
            (proxy, method, args) -> {
              if (!READS.contains(method.getName()) && changesToLive-- <= 0) {
                throw new Killed();
              }
              if (setting == Setting.ELSEWHERE
                  && method.getName().equals("link")
                  && args[1].toString().startsWith(store)) {
                throw new IOException("Invalid cross-device link");
              }
              try {
                Object result = method.invoke(real, args);
                if (result instanceof Status s) {
                  result = s.withId(reusedIds.getOrDefault(s.id(), s.id()));
                }
                return result instanceof Status s && setting != Setting.SNAPSHOT
                    ? lasting(s)
                    : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
    return new JournalStore((Disk) disk, store);
  }

  private static Status lasting(Status s) {
    return new Status(
        s.id(),
        true,
        s.mode(),
        s.owner(),
        s.group(),
        s.links(),
        s.size(),
        s.modified(),
        s.changed(),
        s.target());
  }

  private Journal journal(Setting setting, boolean kept) {
    String folder = work.toString();
    return Journal.create(
        List.of(store(setting)),
        new Journal.Options(folder, List.of(folder), 1 << 30, kept, setting != Setting.SNAPSHOT));
  }

  private StoredJournal stored(Setting setting) {
    return StoredJournal.open(store(setting), work.toString(), 0).orElseThrow();
  }

  private RandomChanges newTree(int seed, Random random) throws IOException {
    work = Files.createDirectory(root.resolve("work" + seed));
    RandomChanges changes = new RandomChanges(work, random);
    changes.make(30, null);
    return changes;
  }

  private static void run(Journal journal, Setting setting, RandomChanges changes, int count)
      throws IOException {
    Journal.Run run = journal.begin();
    changes.make(count, setting == Setting.SNAPSHOT ? null : run);
    run.end();
  }

  @ParameterizedTest
  @EnumSource
  void everyRollbackGivesTheTreeOfItsMark(Setting setting) throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      RandomChanges changes = newTree(seed, random);
      try (Journal journal = journal(setting, false)) {
        List<Journal.Mark> marks = new ArrayList<>();
        List<Map<String, String>> trees = new ArrayList<>();
        for (int step = 0; step < 10; step++) {
          marks.add(journal.mark());
          trees.add(changes.describe());
          run(journal, setting, changes, random.nextInt(15));
          if (random.nextInt(3) == 0 || step == 9) {
            int back = step == 9 ? 0 : random.nextInt(marks.size());
            journal.rollback(marks.get(back), false);
            assertThat(changes.describe())
                .as("seed %d", seed)
                .containsExactlyInAnyOrderEntriesOf(trees.get(back));
            assertThat(journal.changesSince(marks.get(back))).isEmpty();
            marks.subList(back + 1, marks.size()).clear();
            trees.subList(back + 1, trees.size()).clear();
          }
        }
      }
      assertThat(root.resolve("store")).doesNotExist();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anUndoThatIsKilledAgainAndAgainStillCompletes(Setting setting) throws IOException {
    int kills = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      RandomChanges changes = newTree(seed, random);
      Map<String, String> before = changes.describe();
      try (Journal journal = journal(setting, true)) {
        run(journal, setting, changes, 25);
        run(journal, setting, changes, 25);
      }
      for (int life = random.nextInt(4); ; life += 1 + random.nextInt(4)) {
        changesToLive = life;
        try (StoredJournal journal = stored(setting)) {
          journal.undo(false);
          break;
        } catch (Killed e) {
          kills++;
        } finally {
          changesToLive = Integer.MAX_VALUE;
        }
      }
      assertThat(changes.describe()).as("seed %d", seed).containsExactlyInAnyOrderEntriesOf(before);
    }
    assertThat(kills).isGreaterThan(SEEDS);
  }

  @ParameterizedTest
  @EnumSource
  void aRunThatNeverEndedIsUndoneThoughItsLastEntryIsCutShort(Setting setting) throws IOException {
    RandomChanges changes = newTree(0, new Random(7));
    Map<String, String> before = changes.describe();
    try (Journal journal = journal(setting, true)) {
      Journal.Run run = journal.begin();
      changes.make(40, setting == Setting.SNAPSHOT ? null : run);
    }
    Files.write(newestLog(), new byte[] {0, 0, 0, 90, 1, 2, 3, 4, 'N'}, APPEND);
    assertThat(changes.describe()).isNotEqualTo(before);

    try (StoredJournal journal = stored(setting)) {
      journal.undo(false);
    }
    assertThat(changes.describe()).isEqualTo(before);
    try (StoredJournal journal = stored(setting)) {
      assertThat(journal.changes()).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFileWithTheInodeNumberOfARemovedOneIsAnotherFile(Setting setting) throws IOException {
    Path old = Files.writeString(work.resolve("old"), "old");
    Path young = work.resolve("young");
    FileId freed = idOf(old);
    // The open file keeps the real disk from handing out the number a second time.
    try (var held = Files.newInputStream(old);
        Journal journal = journal(setting, false)) {
      Journal.Run first = journal.begin();
      call(setting, first, Operation.WRITE, old, () -> Files.writeString(old, "edited"));
      call(setting, first, Operation.REMOVE, old, () -> Files.deleteIfExists(old));
      first.end();
      reusedIds.put(idOf(Files.writeString(young, "young")), freed);
      Journal.Run second = journal.begin();
      call(setting, second, Operation.WRITE, young, () -> Files.writeString(young, "edited"));
      second.end();

      journal.rollback(journal.beginning(), false);
      assertThat(held).hasContent("edited");
    }
    assertThat(old).hasContent("old");
    assertThat(young).hasContent("young");
    assertThat(idOf(young)).isNotEqualTo(idOf(old));
  }

  @Test
  void aSnapshotKeepsAHardLinkWhoseFolderWasMoved() throws IOException {
    Path folder = Files.createDirectory(work.resolve("folder"));
    Path inner = Files.writeString(folder.resolve("inner"), "1");
    Path outer = Files.createLink(work.resolve("outer"), inner);
    try (Journal journal = journal(Setting.SNAPSHOT, false)) {
      Journal.Run run = journal.begin();
      Files.move(folder, work.resolve("moved"));
      assertThat(run.endWithChanges()).noneMatch(change -> change.path().equals(outer.toString()));
      journal.rollback(journal.beginning(), false);
    }
    assertThat(idOf(inner)).isEqualTo(idOf(outer));
  }

  private static FileId idOf(Path path) throws IOException {
    return requireNonNull(new PortableDisk().status(path.toString())).id();
  }

  private static void call(
      Setting setting, Journal.Run run, Operation operation, Path path, RandomChanges.Call call) {
    RandomChanges.call(setting == Setting.SNAPSHOT ? null : run, operation, path, null, call);
  }

  @Test
  void aSnapshotBlamesNoCommandForWhatTheHostDidBetweenTwo() throws IOException {
    Path theirs = Files.writeString(work.resolve("theirs"), "1");
    Path ours = Files.writeString(work.resolve("ours"), "1");
    try (Journal journal = journal(Setting.SNAPSHOT, false)) {
      Journal.Run first = journal.begin();
      Files.writeString(ours, "22");
      first.end();
      Files.writeString(theirs, "22");
      Files.writeString(ours, "333");
      Journal.Run second = journal.begin();
      Files.writeString(ours, "4444");
      second.end();

      assertThatThrownBy(() -> journal.rollback(journal.beginning(), false))
          .hasMessageContaining(ours.toString())
          .hasMessageNotContaining(theirs.toString());
      journal.rollback(journal.beginning(), true);
    }
    assertThat(ours).hasContent("1");
    assertThat(theirs).hasContent("22");
  }

  @Test
  void onlyTheRulesThatHideTheStoreGetTheRemedyOfTheJournal() {
    try (Journal journal = journal(Setting.BESIDE, false)) {
      List<String> denied = List.of(Glob.escape(journal.store()), work.toString());
      FileRules rules =
          new FileRules(
              CheckedSettings.EMPTY.with(Key.DENY_READ, denied),
              new PathContext("" + work, "" + root, List.of(), PathContext.TempSpace.PRIVATE));

      assertThat(
              Journal.remedyFor(
                  rules.checkRead(RealPath.plain(journal.store() + "/log")), denied.get(0)))
          .hasValueSatisfying(remedy -> assertThat(remedy).contains("--journal-folder"));
      assertThat(Journal.remedyFor(rules.checkRead(RealPath.plain(work + "/file")), denied.get(0)))
          .isEmpty();
    }
  }

  @Test
  void aDamagedLogIsRefused() throws IOException {
    try (Journal journal = journal(Setting.BESIDE, true)) {
      run(journal, Setting.BESIDE, new RandomChanges(work, new Random(1)), 10);
    }
    byte[] log = Files.readAllBytes(newestLog());
    log[log.length - 3] ^= 1;
    Files.write(newestLog(), log);

    assertThatThrownBy(() -> stored(Setting.BESIDE)).hasMessageContaining("damaged");
  }

  @Test
  void fiveJournalsOfADirectoryAreKeptForAWeek() throws IOException {
    JournalStore store = store(Setting.BESIDE);
    for (int i = 0; i < 7; i++) {
      journal(Setting.BESIDE, true).close();
    }
    List<String> kept = store.journalsOf(work.toString());
    assertThat(kept).hasSize(5);

    FileTime old = FileTime.from(Instant.now().minus(Duration.ofDays(8)));
    Files.setLastModifiedTime(Path.of(kept.get(1)), old);
    store.prune();
    assertThat(store.journalsOf(work.toString())).hasSize(4).doesNotContain(kept.get(1));
  }

  private Path newestLog() throws IOException {
    return JournalFolder.logOf(store(Setting.BESIDE).journalsOf(work.toString()).get(0));
  }
}
