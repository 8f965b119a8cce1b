package dev.fence.linux.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.linux.kernel.Landlock;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.spi.ProtectionStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileBoundaryTest {
  private static final HostCapabilities MOUNTS =
      new HostCapabilities("bwrap", true, 6, true, true, false);
  private static final HostCapabilities LANDLOCK =
      new HostCapabilities(null, false, 6, true, true, false);

  private Path home;
  private Path work;

  @BeforeEach
  void makeFolders(@TempDir Path temp) throws IOException {
    home = temp.toRealPath();
    work = Files.createDirectory(home.resolve("work"));
  }

  private Rules rules(Settings settings) {
    PathContext around =
        new PathContext(work.toString(), home.toString(), List.of(), PathContext.TempSpace.PRIVATE);
    return Rules.resolve(settings, Set.of(), around);
  }

  private List<String> arguments(Rules rules) {
    return BubblewrapArguments.of(
        MOUNTS, new FileBoundary(rules, MOUNTS, List.of()), rules.files().devices(), "/");
  }

  private static ProtectionStatus hold(Rules rules, HostCapabilities host, Protection protection) {
    return LinuxEnforcement.of(rules, host, new FileBoundary(rules, host, List.of()))
        .get(protection);
  }

  @Test
  void nestedGrantsShareOneMount() throws IOException {
    Path inner = Files.createDirectory(work.resolve("inner"));

    assertThat(arguments(rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, List.of(".", "inner")))))
        .containsSequence("--bind-try", work.toString(), work.toString())
        .doesNotContain(inner.toString());
  }

  @Test
  void existingProtectedPathsAreMountedReadOnlyAndTheirFoldersPinned() throws IOException {
    String hooks = Files.createDirectories(work.resolve(".git/hooks")).toString();
    String git = work.resolve(".git").toString();

    assertThat(arguments(rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "."))))
        .containsSequence("--bind", git, git, "--bind", work.toString(), work.toString())
        .containsSequence("--ro-bind", hooks, hooks);
  }

  @Test
  void absentDenyIsNeverAMountPoint() {
    Rules rules =
        rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, ".").with(Key.DENY_READ, "secret"));

    assertThat(arguments(rules)).doesNotContain(work.resolve("secret").toString());
    assertThat(hold(rules, MOUNTS, Protection.FILE_READS).level())
        .isEqualTo(Enforcement.Level.SUPERVISED);
  }

  @Test
  void grantThatHasBecomeASymlinkOpensNothing() throws IOException {
    Rules rules = rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "out"));
    Path elsewhere = Files.createDirectory(home.resolve("elsewhere"));
    Files.createSymbolicLink(work.resolve("out"), elsewhere);

    assertThat(arguments(rules)).doesNotContain("--bind-try");
  }

  @Test
  void grantThatTheKernelCannotNameIsReportedAsSupervised() {
    ProtectionStatus hold =
        hold(
            rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "*.md")),
            MOUNTS,
            Protection.FILE_WRITES);

    assertThat(hold.level()).isEqualTo(Enforcement.Level.SUPERVISED);
    assertThat(hold.detail()).contains("allowWrite(*.md)");
  }

  @Test
  void absentCacheFolderDoesNotOpenAllOfHome() {
    Rules rules = rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "~/.cache/**"));

    assertThat(new FileBoundary(rules, MOUNTS, List.of()).isWritable(home + "/.bashrc")).isFalse();
    assertThat(hold(rules, MOUNTS, Protection.FILE_WRITES).level())
        .isEqualTo(Enforcement.Level.KERNEL);
  }

  @Test
  void mountsDoNotGrowWithTheNumberOfRules() throws IOException {
    Settings settings = CheckedSettings.EMPTY;
    for (int i = 0; i < 250; i++) {
      settings =
          settings.with(
              Key.ALLOW_WRITE, Files.createDirectories(work.resolve("open/" + i)).toString());
      settings =
          settings.with(
              Key.DENY_READ, Files.createDirectories(work.resolve("shut/" + i)).toString());
    }

    assertThat(arguments(rules(settings))).hasSizeLessThan(300);
    assertThat(hold(rules(settings), MOUNTS, Protection.FILE_READS).level())
        .isEqualTo(Enforcement.Level.SUPERVISED);
  }

  @Test
  void landlockNeverGrantsTheDisks() {
    Rules rules = rules(CheckedSettings.EMPTY);
    Map<String, Long> paths =
        new LandlockRules(rules, LANDLOCK, new FileBoundary(rules, LANDLOCK, List.of())).paths();

    assertThat(paths)
        .containsEntry("/", Landlock.READ_DIR)
        .containsKey("/dev/null")
        .doesNotContainKey("/dev");
  }

  @Test
  void oldLandlockSaysWhatItCannotDo() {
    HostCapabilities old = new HostCapabilities(null, false, 1, true, true, false);

    assertThat(hold(rules(CheckedSettings.EMPTY), old, Protection.FILE_WRITES).detail())
        .contains("truncation", "EXDEV");
  }

  @Test
  void boundaryIsReusedOnlyWhileTheHostLooksTheSame() throws IOException {
    Path out = Files.createDirectory(work.resolve("out"));
    Rules rules =
        rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, ".").with(Key.DENY_WRITE, "out/kept"));
    FileBoundary first = BoundaryCache.plan(rules, MOUNTS, List.of());
    assertThat(BoundaryCache.plan(rules, MOUNTS, List.of())).isSameAs(first);

    Files.createFile(out.resolve("kept"));

    assertThat(first.isWritable(out + "/kept")).isTrue();
    assertThat(BoundaryCache.plan(rules, MOUNTS, List.of()).isWritable(out + "/kept")).isFalse();
  }
}
