package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestrictionsTest {
  private Path work;

  @BeforeEach
  void makeFolder(@TempDir Path temp) throws IOException {
    work = temp.toRealPath();
  }

  private FileRules rules(Settings settings) {
    String folder = work.toString();
    return new FileRules(
        settings, new PathContext(folder, folder, List.of(), PathContext.TempSpace.PRIVATE));
  }

  private void link(String name, String target) throws IOException {
    Files.deleteIfExists(work.resolve(name));
    Files.createSymbolicLink(work.resolve(name), Path.of(target));
  }

  private boolean reads(FileRules rules, String name) {
    return rules.current().checkRead(RealPath.plain(work + "/" + name)).allowed();
  }

  private boolean writes(FileRules rules, String name) {
    RealPath path = RealPath.plain(work + "/" + name);
    return rules.current().checkWrite(path, FileRules.Shape.OTHER).allowed();
  }

  @Test
  void rulesStayTheSameObjectWhileNothingThatTheyNameMoves() throws IOException {
    FileRules rules =
        rules(CheckedSettings.EMPTY.with(Key.DENY_READ, "a/b").with(Key.ALLOW_WRITE, "."));
    Files.createFile(work.resolve("other"));
    Files.createDirectory(work.resolve("a"));

    assertThat(rules.current()).isSameAs(rules);
    assertThat(rules.resolvedThrough()).contains(work + "/a");
    link("a/b", "../other");
    assertThat(reads(rules, "other")).isFalse();
  }

  @Test
  void denyFollowsASymlinkAndKeepsWhereItLedBefore() throws IOException {
    for (String name : List.of("first", "second", "third")) {
      Files.createFile(Files.createDirectory(work.resolve(name)).resolve("token"));
    }
    link("data", "first");
    FileRules rules = rules(CheckedSettings.EMPTY.with(Key.DENY_READ, "data/token"));
    assertThat(reads(rules, "second/token")).isTrue();

    link("data", "second");
    assertThat(reads(rules, "second/token")).isFalse();
    Files.delete(work.resolve("data"));

    assertThat(reads(rules, "first/token")).isFalse();
    assertThat(reads(rules, "second/token")).isFalse();
    assertThat(reads(rules, "third/token")).isTrue();
  }

  @Test
  void placesThatAreGoneAreForgotten() throws IOException {
    FileRules rules = rules(CheckedSettings.EMPTY.with(Key.DENY_READ, "data/token"));

    for (int i = 0; i < 20; i++) {
      link("data", "gone" + i);
      assertThat(reads(rules, "gone" + i + "/token")).isFalse();
    }

    assertThat(rules.current().readDenies()).hasSize(2);
  }

  @Test
  void loopThatFormsLaterStopsNothing() throws IOException {
    FileRules rules = rules(CheckedSettings.EMPTY.with(Key.DENY_READ, "loop"));
    link("loop", "loop");

    assertThat(reads(rules, "loop")).isFalse();
    assertThat(reads(rules, "other")).isTrue();
  }

  @Test
  void protectedPathThatAppearsAsASymlinkProtectsWhereItLeads() throws IOException {
    Files.createDirectories(work.resolve("scripts"));
    Files.createDirectories(work.resolve(".git"));
    FileRules rules = rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "."));
    assertThat(writes(rules, "scripts/pre-commit")).isTrue();

    link(".git/hooks", "../scripts");

    assertThat(writes(rules, "scripts/pre-commit")).isFalse();
  }

  @Test
  void grantDoesNotFollowASymlink() throws IOException {
    Files.createDirectories(work.resolve("elsewhere"));
    FileRules rules =
        rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "out").with(Key.DENY_READ, "out/key"));

    link("out", "elsewhere");

    assertThat(reads(rules, "elsewhere/key")).isFalse();
    assertThat(writes(rules, "elsewhere/file")).isFalse();
  }
}
