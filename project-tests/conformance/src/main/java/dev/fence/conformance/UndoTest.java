package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Change;
import dev.fence.Checkpoint;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Tracking what commands change, and taking it back. */
class UndoTest extends Conformance {
  private final Path journals = folder(root.resolve("journals"));

  private Sandbox.Builder tracking() {
    return writable().trackChanges().journalFolder(journals);
  }

  private Sandbox tracked() {
    return closeLater(tracking().build());
  }

  private static List<String> lines(List<Change> changes) {
    return changes.stream().map(Change::toString).toList();
  }

  @Test
  void aResultListsItsOwnChangesAndTheirDiffsOutliveTheSandbox() {
    file(work.resolve("edited"), "one\ntwo\n");
    file(work.resolve("gone"), "bye\n");
    file(work.resolve("opened"), "same\n");

    Result result =
        writable()
            .trackChanges()
            .run(sh("echo 3 >> edited; rm gone; mkdir d; echo x > brief; rm brief; : >> opened"));
    file(work.resolve("edited"), "later\n");

    assertThat(lines(result.changes()))
        .containsExactly("created d/", "modified edited", "deleted gone");
    assertThat(result.changes().get(1).path()).isEqualTo(work.resolve("edited"));
    assertThat(result.changes().get(1).diff()).endsWith("@@ -1,2 +1,3 @@\n one\n two\n+3\n");
    assertThatThrownBy(writable().run("true")::changes).hasMessageContaining("trackChanges()");
  }

  @Test
  void gitAppliesTheDiffs() throws Exception {
    TestHost.shell(
        work,
        "seq 30 > text; printf 'no end' > end; printf 'a\\r\\nb\\r\\n' > dos; printf '\\0\\1' > bin;"
            + " echo x > run; echo y > emptied; : > filled; ln -s text link; echo z > turns;"
            + " printf 'caf\\351\\n' > latin; mkdir d; echo in > d/f; cp -RP . ../outside");
    Result result =
        tracked()
            .run(
                sh(
                    "seq 2 31 > text; printf 'still none' > end; printf 'a\\r\\nc\\r\\n' > dos; seq 900"
                        + " | tr 1 '\\0' >> bin; chmod +x run; : > emptied; echo 1 > filled; ln -sf end"
                        + " link; rm turns latin; ln -s x turns; mv d e; : > empty; echo s > 'a \"b\"';"
                        + " echo s > 'a b'"));
    succeeds(result);
    file(
        root.resolve("patch"),
        result.changes().stream().map(Change::diff).collect(Collectors.joining()));

    TestHost.shell(outside, "git apply ../patch; test -x run; diff -r --no-dereference . ../work");
  }

  @Test
  void aWreckedRepositoryComesBackExactly() throws Exception {
    TestHost.shell(
        work,
        "git init -q; echo build > .gitignore; mkdir -p build src/empty; echo o > build/o;"
            + " echo 1 > src/a; git add .; git -c user.name=a -c user.email=a@b commit -qm 1;"
            + " echo unsaved > src/a; ln src/a twin; ln -s src/a link; echo s > secret;"
            + " mkdir shut; echo s > shut/in; chmod 200 secret; chmod 500 shut; touch -t 200101010000 src");
    Map<String, String> before = Trees.describeWithLinkCounts(work);
    Sandbox sandbox = tracked();

    succeeds(
        sandbox.run(
            sh(
                "set -e; echo t >> secret; chmod 700 shut; git reset -q --hard; git clean -qfdx; git gc -q;"
                    + " mv src moved; echo 2 > moved/a; chmod 0 moved/a moved; rm -r .git/objects")));
    sandbox.rollback();

    assertThat(Trees.describeWithLinkCounts(work)).isEqualTo(before);
  }

  @Test
  void anEditFromOutsideIsNamedAndNothingIsUndoneUnlessForced() throws Exception {
    Path shared = file(work.resolve("shared"), "first");
    Sandbox sandbox = tracked();
    succeeds(sandbox.run(sh("printf later > shared; mkdir made; echo x > lock; rm lock")));
    TestHost.shell(work, "touch -r shared ../time; printf yours > shared; touch -r ../time shared");
    Path inside = file(work.resolve("made/notes"), "yours");
    Path lock = file(work.resolve("lock"), "yours");
    Path other = file(work.resolve("other"), "yours");
    Map<String, String> edited = Trees.describe(work);

    assertThatThrownBy(sandbox::rollback)
        .isInstanceOfSatisfying(
            SandboxException.class,
            e -> assertThat(e.reason()).isEqualTo(SandboxException.Reason.CONFLICT))
        .hasMessageContainingAll(shared.toString(), inside.toString())
        .hasMessageNotContainingAny(lock.toString(), other.toString());
    assertThat(Trees.describe(work)).isEqualTo(edited);

    sandbox.forceRollback();
    assertThat(shared).hasContent("first");
    assertThat(work.resolve("made")).doesNotExist();
    assertThat(List.of(lock, other)).allSatisfy(kept -> assertThat(kept).hasContent("yours"));
  }

  @Test
  void anEditBetweenTwoCommandsIsNotLostUnderTheSecond() {
    Path shared = file(work.resolve("shared"), "1");
    Sandbox sandbox = tracked();
    succeeds(sandbox.run(sh("echo 2 >> shared")));
    file(shared, "yours");
    Checkpoint after = sandbox.checkpoint();
    succeeds(sandbox.run(sh("rm shared")));

    assertThatThrownBy(sandbox::rollback).hasMessageContaining(shared.toString());
    sandbox.rollback(after);
    assertThat(shared).hasContent("yours");
    assertThatThrownBy(sandbox::rollback).hasMessageContaining(shared.toString());
  }

  @Test
  void aSymlinkInAFoldersPlaceIsNotFollowed() throws Exception {
    file(work.resolve("d/f"), "inside");
    file(outside.resolve("f"), "decoy");
    file(outside.resolve("new"), "decoy");
    Map<String, String> before = Trees.describe(work);
    Map<String, String> decoys = Trees.describe(outside);
    Sandbox sandbox = tracked();

    succeeds(sandbox.run(sh("echo x > d/f; echo x > d/new; rm -r d; ln -s \"$1\" d", outside)));
    sandbox.rollback();

    assertThat(Trees.describe(work)).isEqualTo(before);
    assertThat(Trees.describe(outside)).isEqualTo(decoys);
  }

  @Test
  void theJournalIsOutOfReachEvenInAWritableFolderAndIsGoneAfterClose() throws Exception {
    for (Sandbox.Builder builder : List.of(tracking(), tracking().allowWrite(root))) {
      file(work.resolve("f"), "saved text");
      try (Sandbox sandbox = builder.build()) {
        succeeds(sandbox.run(sh("echo new > f")));
        String copy = TestHost.shell(journals, "grep -rl 'saved text' \"$PWD\"");

        assertThat(fails(sandbox.run("cat", copy)).stdout()).isEmpty();
        fails(sandbox.run(sh("echo x > \"$1\"", copy)));
        fails(sandbox.run(sh("mv \"$1\" \"$1.moved\"", journals)));
        sandbox.rollback();
      }
      assertThat(work.resolve("f")).hasContent("saved text");
      assertThat(journals).isEmptyDirectory();
    }
  }

  @Test
  void aChangeThatCannotBeSavedIsRefusedAndARemovalNeedsNoRoom() {
    Path big = file(work.resolve("big"), "x".repeat(100_000));
    Sandbox sandbox = closeLater(tracking().limitJournal(50_000).build());
    if (!TestHost.isLinux()) {
      // A clone takes no room.
      succeeds(sandbox.run(sh("echo y > big")));
      return;
    }

    Violation refusal = reported(fails(sandbox.run(sh("echo y > big"))), Violation.Kind.WRITE, big);
    assertThat(refusal.remedy()).contains("limit");
    assertThat(big).hasSize(100_000);

    succeeds(sandbox.run(sh("mv big moved; rm moved")));
    sandbox.rollback();
    assertThat(big).hasSize(100_000);
    succeeds(tracking().run(sh("echo y > big")));
  }

  @Test
  void whatCrossesTheEdgeOfATrackedFolderIsNotLost() throws Exception {
    Path inner = folder(work.resolve("up/tracked"));
    file(inner.resolve("leaves"), "1");
    file(inner.resolve("linked"), "2");
    Map<String, String> before = Trees.describe(inner);
    Path visitor = file(work.resolve("visitor"), "3");
    Sandbox sandbox = closeLater(writable().trackChanges(inner).journalFolder(journals).build());
    boolean moves = TestHost.movesBetweenFolders();

    succeeds(
        sandbox.run(
            sh(
                "set -e; mv visitor up/tracked; mv up/tracked/leaves .; echo x > leaves"
                    + (moves ? "; ln up/tracked/linked .; echo x > linked" : ""))));
    if (TestHost.isLinux()) {
      fails(sandbox.run(sh("mv up down")));
    }
    sandbox.rollback();

    assertThat(Trees.describe(inner)).isEqualTo(before);
    assertThat(work.resolve("leaves")).hasContent("x");
    assertThat(Files.exists(visitor)).isEqualTo(TestHost.isLinux() && moves);
  }

  @Test
  void aCheckpointCoversAFileThatIsAlreadyMapped() throws Exception {
    Path data = file(work.resolve("data"), "0");
    Sandbox sandbox = tracked();
    SandboxedProcess process =
        sandbox.start(
            python(
                """
                import mmap, sys
                with open('data', 'r+b') as f:
                    m = mmap.mmap(f.fileno(), 0)
                m[0:1] = b'1'
                m.flush()
                print(flush=True)
                sys.stdin.read()
                m[0:1] = b'2'
                m.flush()
                """));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    Checkpoint checkpoint = sandbox.checkpoint();
    assertThatThrownBy(sandbox::rollback).hasMessageContaining("still run");
    process.getOutputStream().close();
    succeeds(process.result());

    assertThat(lines(sandbox.changesSince(checkpoint))).containsExactly("modified data");
    sandbox.rollback(checkpoint);
    assertThat(data).hasContent("1");
    sandbox.rollback();
    assertThat(data).hasContent("0");
    assertThatThrownBy(() -> sandbox.rollback(checkpoint)).hasMessageContaining("is gone");
    assertThatThrownBy(() -> tracked().rollback(checkpoint))
        .hasMessageContaining("another sandbox");
  }

  @Test
  void aSessionStopsItsJobsRollsBackAndGoesOn() throws Exception {
    Sandbox sandbox = tracked();
    succeeds(sandbox.run(sh("echo 1 > earlier")));
    Map<String, String> before = Trees.describe(work);
    Session session = closeLater(sandbox.openSession());
    succeeds(session.run(sh("echo 1 > log; while sleep 0.01; do echo x; done >> log 2>&1 &")));
    Checkpoint checkpoint = session.checkpoint();
    eventually("the job has written", () -> !session.changesSince(checkpoint).isEmpty());
    assertThatThrownBy(sandbox::rollback).hasMessageContaining("still run");

    session.rollback();

    assertThat(Trees.describe(work)).isEqualTo(before);
    assertThat(lines(session.run("touch", "next").changes())).containsExactly("created next");
  }

  @Test
  void waiversDoNotBlindTheJournal() throws Exception {
    file(work.resolve("f"), "1");
    Map<String, String> before = Trees.describe(work);
    Sandbox sandbox =
        closeLater(
            tracking()
                .waive(
                    Protection.VIOLATION_REPORTS,
                    Protection.PROTECTED_PATHS,
                    Protection.FILE_METADATA,
                    Protection.FILE_WRITES,
                    Protection.FILE_READS,
                    Protection.TEMP_FILES)
                .build());

    succeeds(sandbox.run(sh("chmod 600 f; echo 2 > g")));
    sandbox.rollback();

    assertThat(Trees.describe(work)).isEqualTo(before);
  }
}
