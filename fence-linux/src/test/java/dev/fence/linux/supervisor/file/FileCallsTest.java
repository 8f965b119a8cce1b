package dev.fence.linux.supervisor.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.supervisor.file.FileRequest.Operation;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The answers to file calls, with no sandbox and no files. */
class FileCallsTest {
  private static final Settings POLICY =
      CheckedSettings.EMPTY
          .with(Key.ALLOW_WRITE, "/w.test")
          .with(Key.DENY_WRITE, "/w.test/absent/kept")
          .with(Key.DENY_READ, "**/.env");

  /** A command with a private /tmp, on a host that has every path. */
  private static final class Stage implements CommandFiles {
    final List<String> contents = new ArrayList<>();

    @Override
    public boolean isWritable(String path) {
      return PathText.isWithin(path, "/w.test");
    }

    @Override
    public boolean isInTempFolder(String path) {
      return false;
    }

    @Override
    public boolean isInPrivateTemp(String path) {
      return PathText.isWithin(path, "/tmp");
    }

    @Override
    public String ownTempRoot(String path) {
      return isInPrivateTemp(path) ? "/tmp" : null;
    }

    @Override
    public Verdict checkTerminal(String path, Verdict byPolicy) {
      return byPolicy;
    }

    @Override
    public boolean existsOnHost(String path) {
      return !path.contains("nowhere");
    }

    @Override
    public FileAnswer checkContents(
        String folder, BiFunction<String, FileRules.Shape, FileAnswer> check) {
      return contents.stream()
          .map(rest -> check.apply(rest, FileRules.Shape.OTHER))
          .filter(answer -> !answer.allowed())
          .findFirst()
          .orElse(FileAnswer.ALLOWED);
    }
  }

  private final Stage stage = new Stage();
  private final FileRules files =
      new FileRules(
          POLICY,
          new PathContext("/w.test", "/home.test", List.of(), PathContext.TempSpace.PRIVATE));
  private FileCalls calls = new FileCalls(new FileJudge(files, stage, false), true, true);

  /** Reads "file /a", "folder /a", "absent /a" and the like. */
  private static ResolvedPath place(String text) {
    String[] words = text.split(" ", -1);
    String kind = words[0];
    int mode = kind.equals("folder") ? 0x4000 : kind.equals("symlink") ? 0xa000 : 0x8000;
    int marks =
        kind.equals("foreign")
            ? ResolvedPath.FOREIGN
            : kind.equals("deleted") ? ResolvedPath.UNLINKED : 0;
    ResolvedPath.State state =
        kind.equals("absent")
            ? ResolvedPath.State.ABSENT
            : kind.equals("orphan") ? ResolvedPath.State.NO_PARENT : ResolvedPath.State.PRESENT;
    Fs.Status status = new Fs.Status(mode, kind.equals("deleted") ? 0 : 1, 0, 0, 0, 0, 0, 0);
    return ResolvedPath.of(
        List.of(words).subList(1, words.length),
        state,
        status,
        marks,
        kind.equals("held") ? Fs.O_WRONLY : -1);
  }

  /** Returns "allowed", the operation and rule that were reported, or the errno. */
  private String answer(Operation operation, int flags, String... places) {
    FileAnswer answer =
        calls.answer(
            new FileRequest(
                operation, flags, flags, Stream.of(places).map(FileCallsTest::place).toList()));
    if (answer.refusal() != null) {
      return answer.refusal().operation() + ": " + answer.refusal().verdict().rule();
    }
    return answer.allowed() ? "allowed" : "errno " + answer.errno();
  }

  @ParameterizedTest
  @CsvSource({
    "OPEN, 0, file /w.test/a, allowed",
    "OPEN, 0, file /w.test/sub/.env, read: denyRead(**/.env)",
    "OPEN, 0, file /elsewhere /w.test/.env, read: denyRead(**/.env)",
    "OPEN, 0, deleted /w.test/.env, read: denyRead(**/.env)",
    "OPEN, 0, absent /w.test/nowhere/.env, errno 2",
    "OPEN, 0, orphan /tmp/hosts/file, read: default (private temp space)",
    "OPEN, 1, file /etc/a, write: default (no write grant)",
    "OPEN, 512, file /etc/a, write: default (no write grant)",
    "OPEN, 1, held /etc/a, allowed",
    "OPEN, 2, held /etc/a, write: default (no write grant)",
    "OPEN, 1, deleted /memfd:a, allowed",
    "OPEN, 65, absent /w.test/.bashrc, create: built-in protection shell-startup",
    "OPEN, 193, file /etc/a, errno 17",
    "OPEN, 1, file /dev/null, allowed",
    "CHMOD, 0, file /dev/null, chmod: default (devices)",
    "CHMOD, 0, file /tmp/own, allowed",
    "CHMOD, 0, foreign /tmp/handed-in, chmod: default (no write grant)",
    "CHMOD, 0, file pipe:[1], allowed",
    "MKDIR, 0, absent /w.test/.git, allowed",
    "MKNOD, 0, absent /w.test/.git, create: built-in protection git-hooks",
    "MKDIR, 0, absent /w.test/absent, allowed",
    "SYMLINK, 0, absent /w.test/absent, create: denyWrite(/w.test/absent/kept)",
    "REMOVE, 0, absent /etc/nowhere, errno 2",
    "BIND, 0, file /w.test/socket, errno 98",
    "ACCESS, 4, file /w.test/.env, errno 13",
    "ACCESS, 2, file /etc/a, errno 13",
    "ACCESS, 2, folder /tmp, allowed",
    "EXEC, 0, file /w.test/.env, execute: denyRead(**/.env)"
  })
  void judgesOnePath(Operation operation, int flags, String place, String expected) {
    assertThat(answer(operation, flags, place)).isEqualTo(expected);
  }

  @Test
  void folderMovesOnlyIfAllThatItHoldsMayBeAtBothEnds() {
    stage.contents.addAll(List.of("/note", "/kept"));

    assertThat(answer(Operation.RENAME, 0, "folder /w.test/a", "absent /w.test/b"))
        .isEqualTo("allowed");
    assertThat(answer(Operation.RENAME, 0, "folder /w.test/a", "absent /w.test/absent"))
        .isEqualTo("rename: denyWrite(/w.test/absent/kept)");
    stage.contents.add("/.env");
    assertThat(answer(Operation.RENAME, 0, "folder /w.test/a", "absent /tmp/b"))
        .isEqualTo("rename: denyRead(**/.env)");
  }

  @Test
  void exchangeIsJudgedInBothDirections() {
    assertThat(answer(Operation.RENAME, 0, "file /w.test/absent", "symlink /w.test/a"))
        .isEqualTo("allowed");
    assertThat(
            answer(
                Operation.RENAME, Fs.RENAME_EXCHANGE, "file /w.test/absent", "symlink /w.test/a"))
        .contains("denyWrite");
  }

  @Test
  void hardLinkToAReadOnlyFileFailsAsAcrossMounts() {
    assertThat(answer(Operation.LINK, 0, "file /etc/a", "absent /w.test/a"))
        .isEqualTo("errno " + Errno.EXDEV);
    assertThat(answer(Operation.LINK, 0, "file /w.test/.env", "absent /w.test/a"))
        .isEqualTo("link: denyRead(**/.env)");
  }

  @Test
  void firstLandlockAbiExplainsWhyNothingMovesBetweenFolders() {
    calls = new FileCalls(calls.judge(), true, false);

    assertThat(answer(Operation.RENAME, 0, "file /w.test/a", "absent /w.test/b"))
        .isEqualTo("allowed");
    assertThat(answer(Operation.RENAME, 0, "file /w.test/a", "absent /w.test/b/c"))
        .contains("Landlock ABI 1");
  }
}
