package dev.fence.macos;

import static dev.fence.macos.Planned.SCRATCH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the profile says about files where the policy's own answer is not the whole story. */
class FileProfileTest {
  private static final Settings WORKSPACE = CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, ".");
  private static final String DEEP = "d/".repeat(Surveyor.MAX_DEPTH + 1);

  private String top;
  private ProfileReader profile;

  @BeforeEach
  void findTop(@TempDir Path folder) throws IOException {
    top = folder.toRealPath().toString();
  }

  private void plan(Settings settings, String... existing) throws IOException {
    Planned.make(top, existing);
    profile = Planned.profile(Planned.rules(settings, top));
  }

  private boolean may(String operation, String path) {
    return profile.allowsFile(operation, path.startsWith("/") ? path : top + "/" + path);
  }

  private boolean writable(String path) {
    return may("file-write-data", path);
  }

  private boolean readable(String path) {
    return may("file-read-data", path);
  }

  private boolean movable(String folder) {
    return profile.allowsFile("file-write-unlink", top + "/" + folder, "DIRECTORY");
  }

  private boolean creatable(String folder) {
    return profile.allowsFile("file-write-create", top + "/" + folder, "DIRECTORY");
  }

  @Test
  void theWayToADeniedPathCanNeitherBeMovedAwayNorMovedIn() throws IOException {
    plan(
        WORKSPACE
            .with(Key.DENY_WRITE, List.of("a/b/file", "absent/file"))
            .with(Key.DENY_READ, "c/key"),
        "a/b/file",
        "c/key",
        "free/");
    assertThat(List.of("a", "a/b", "c")).noneMatch(this::movable);
    assertThat(creatable("absent")).isFalse();
    assertThat(movable("free") && creatable("a/b/new") && writable("a/b/other")).isTrue();
  }

  @Test
  void foldersAboveAGlobsMatchesAndAboveRepositoriesStayInPlace() throws IOException {
    plan(
        WORKSPACE.with(Key.DENY_READ, "**/.env"),
        "app/api/.env",
        "lib/x/.git/HEAD",
        DEEP + ".git/HEAD",
        "target/classes/");
    assertThat(List.of("app", "app/api", "lib", "lib/x", "lib/x/.git", DEEP + ".git"))
        .noneMatch(this::movable);
    assertThat(List.of("target", "target/classes")).allMatch(this::movable);
    assertThat(readable(SCRATCH.temp() + "/moved/.env")).isFalse();
    assertThat(profile.allowsFile("file-clone", top + "/app", "DIRECTORY")).isFalse();
  }

  @Test
  void symlinksLeadNoWayAroundARule() throws IOException {
    Planned.make(top, "real/key", "dotfiles/rc", "sub/");
    Files.createSymbolicLink(Path.of(top, "link"), Path.of("real"));
    Files.createSymbolicLink(Path.of(top, "sub/.zshrc"), Path.of("../dotfiles/rc"));
    plan(WORKSPACE.with(Key.DENY_READ, List.of("link/key", "**/.env")));
    assertThat(readable("real/key") || writable("dotfiles/rc")).isFalse();
    assertThat(profile.allowsFile("file-write-unlink", top + "/link", "SYMLINK")).isFalse();
    assertThat(profile.allowsFile("file-read-metadata", top + "/.env", "SYMLINK")).isFalse();
    assertThat(may("file-read-metadata", ".env") && writable("dotfiles/other")).isTrue();
  }

  @Test
  void builtInProtectionsHoldBeyondTheSurvey() throws IOException {
    plan(WORKSPACE, DEEP);
    assertThat(
            Stream.of(
                ".vscode/tasks.json", "x/.git/hooks/post-merge", ".git", ".idea/node_modules/x"))
        .noneMatch(path -> writable(DEEP + path));
    assertThat(Stream.of("config", "node_modules/p/.vscode/x", ".git/index"))
        .allMatch(path -> writable(DEEP + path));
    assertThat(creatable(".claude") || creatable(DEEP + ".claude")).isFalse();
    assertThat(creatable("new/.claude")).isTrue();
  }

  @Test
  void aLiftedProtectionLiftsNoOther() throws IOException {
    plan(WORKSPACE.with(Key.ALLOW_PROTECTED, List.of("git-hooks", "agent-settings")), ".git/HEAD");
    assertThat(writable(".git/hooks/pre-commit") && creatable(".claude")).isTrue();
    assertThat(writable(".git/config") || writable(".bashrc")).isFalse();
  }

  @Test
  void aBareRepositoryIsGuarded() throws IOException {
    plan(WORKSPACE, "bare/HEAD", "bare/objects/", "plain/");
    assertThat(writable("bare/hooks/update")).isFalse();
    assertThat(writable("plain/hooks/update")).isTrue();
  }

  @Test
  void allowsAllThatRealGitLeavesBehindInNewFolders(@TempDir Path origin) throws Exception {
    Planned.make(origin.toString(), ".vscode/tasks.json", ".claude/settings.json", ".bashrc");
    git(origin, "git init -q && git add -A && git commit -qm first");
    plan(WORKSPACE, "empty/", "node_modules/");
    git(
        Path.of(top),
        "git init -q && (cd empty && git init -q) && git clone -q '"
            + origin
            + "' clone && git -C clone worktree add -q ../linked && cp -R clone node_modules/p");
    try (Stream<Path> made = Files.walk(Path.of(top))) {
      assertThat(made.filter(path -> !path.equals(Path.of(top, "empty"))).skip(1))
          .hasSizeGreaterThan(50)
          .allMatch(
              path ->
                  profile.allowsFile(
                      "file-write-create",
                      path.toString(),
                      Files.isDirectory(path) ? "DIRECTORY" : "REGULAR-FILE"));
    }
  }

  private static void git(Path folder, String script) throws Exception {
    ProcessBuilder shell = new ProcessBuilder("/bin/sh", "-c", script).directory(folder.toFile());
    shell.environment().keySet().retainAll(List.of("PATH"));
    for (String role : List.of("AUTHOR", "COMMITTER")) {
      shell.environment().put("GIT_" + role + "_NAME", "test");
      shell.environment().put("GIT_" + role + "_EMAIL", "test@fence.test");
    }
    assertThat(shell.redirectError(ProcessBuilder.Redirect.DISCARD).start().waitFor()).isZero();
  }

  @Test
  void laterCommandsMayFillWhatACommandMadeButNotWhatItRenamedOrTheHostAdded() throws IOException {
    Planned.make(top, "old/");
    Rules rules = Planned.rules(WORKSPACE, top);
    Surveyor first = new Surveyor(rules.files());
    Planned.make(top, "clone/.git/config");
    Files.move(Path.of(top, "old"), Path.of(top, "renamed"));
    first.recordNewFolders();
    Planned.make(top, "hosts/.git/config");
    profile = Planned.profile(rules);
    assertThat(writable("clone/.git/config")).isTrue();
    assertThat(writable("renamed/.bashrc") || writable("hosts/.git/config")).isFalse();
  }

  @Test
  void deniesHoldInAnyCaseAndUnicodeFormButGrantsDoNotSpread() throws IOException {
    plan(
        CheckedSettings.EMPTY
            .with(Key.ALLOW_WRITE, List.of("open", "*.log"))
            .with(Key.DENY_WRITE, List.of("**/*.pem", "**/cl\u00e9", "open/r\u00e9sum\u00e9")),
        "open/");
    assertThat(Stream.of("a.PEM", "CL\u00c9", "cle\u0301", "re\u0301sume\u0301", ".BashRC"))
        .noneMatch(name -> writable("open/" + name));
    assertThat(writable("open/cle") && writable("a.log")).isTrue();
    assertThat(writable("a.LOG")).isFalse();
  }

  @Test
  void rulesReachThePathsThatTheKernelSees() throws IOException {
    plan(
        CheckedSettings.EMPTY
            .with(Key.ALLOW_WRITE, "/tmp/absent.test")
            .with(Key.DENY_READ, List.of("/etc/absent.test", "/System/Volumes/Data/Users/a.test")));
    assertThat(writable("/private/tmp/absent.test/x")).isTrue();
    assertThat(readable("/private/etc/absent.test") || readable("/Users/a.test/x")).isFalse();
  }

  @Test
  void tempSpaceIsOpenToItsCommandAloneWhateverThePolicySays() throws IOException {
    plan(CheckedSettings.EMPTY.with(Key.STRICT_DENY_READ, true).with(Key.DENY_READ, "/private"));
    assertThat(writable(SCRATCH.temp() + "/.bashrc") && readable(SCRATCH.temp() + "/x")).isTrue();
    assertThat(may("file-write-unlink", SCRATCH.temp())).isFalse();

    plan(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "/private/var/folders/ab"));
    CommandFolder other = new CommandFolder(SCRATCH.root(), "abcdef0123");
    assertThat(writable(SCRATCH.root() + "/x")).isTrue();
    assertThat(List.of(other.temp() + "/x", other.controlSocket(), SCRATCH.controlSocket()))
        .noneMatch(path -> writable(path) || readable(path) || may("network-outbound", path));
    assertThat(writable(SCRATCH.programs() + "/ssh")).isFalse();
    assertThat(may("file-write-unlink", SCRATCH.root())).isFalse();
  }

  @Test
  void devicesFollowTheirOwnRules() throws IOException {
    Map<String, String> own = Map.of("path", "/dev/ttys004", "extension", "com.apple.sandbox.pty");
    plan(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "/dev").with(Key.ALLOW_DEVICES, "/dev/cu.*"));
    assertThat(List.of("/dev/null", "/dev/fd/1", "/dev/cu.usb")).allMatch(this::writable);
    assertThat(List.of("/dev/disk0", "/dev/ptmx", "/dev/ttys004")).noneMatch(this::readable);
    assertThat(may("file-ioctl", "/dev/ttys004")).isTrue();
    // TIOCSTI is _IOW('t', 114, char).
    String tiocsti = Long.toString(0x80000000L | 1 << 16 | 't' << 8 | 114);
    assertThat(profile.allows("file-ioctl", Map.of("path", "/dev/tty", "ioctl-command", tiocsti)))
        .isFalse();

    plan(CheckedSettings.EMPTY.with(Key.ALLOW_PTY, true));
    assertThat(writable("/dev/ptmx") && profile.allows("file-read-data", own)).isTrue();
    assertThat(readable("/dev/ttys004")).isFalse();

    plan(CheckedSettings.EMPTY.with(Key.DEVICES_MODE, "host").with(Key.DENY_READ, "/dev/disk1"));
    assertThat(readable("/dev/disk0")).isTrue();
    assertThat(readable("/dev/disk1")).isFalse();
  }

  @Test
  void aLongPathAndManyRulesFitTheReader() throws IOException {
    String longPath = ("\u65e5".repeat(60) + "/").repeat(4) + "end";
    List<String> many = IntStream.range(0, 500).mapToObj(i -> "rule" + i).toList();
    plan(WORKSPACE.with(Key.DENY_WRITE, many).with(Key.DENY_WRITE, longPath));
    assertThat(writable(longPath) || writable("rule0") || writable("rule499")).isFalse();
    assertThat(writable("rule500")).isTrue();
  }

  @Test
  void aWideTreeLeavesTheProfileSmallAndGuarded() throws IOException {
    plan(
        WORKSPACE, IntStream.range(0, 400).mapToObj(i -> "wide/" + i + "/").toArray(String[]::new));
    assertThat(writable("wide/399/.git/config")).isFalse();
    assertThat(writable("new/.git/config")).isTrue();
    assertThat(Planned.source(Planned.rules(WORKSPACE, top), Profile.Ports.NONE))
        .doesNotContain("wide/399");
  }

  private boolean clonable(String folder) {
    return profile.allowsFile(
        "file-clone", folder.startsWith("/") ? folder : top + "/" + folder, "DIRECTORY");
  }

  @Test
  void onlyFoldersThatMayHoldAHiddenPathCannotBeCloned() throws IOException {
    plan(WORKSPACE.with(Key.DENY_READ, List.of("a/b/key", "certs/*.pem")), "a/b/key", "certs/");
    assertThat(List.of("/", top, "a", "a/b", "certs", "certs/old", SCRATCH.root()))
        .noneMatch(this::clonable);
    assertThat(List.of("a/other", "cache/package", SCRATCH.temp() + "/x")).allMatch(this::clonable);
    assertThat(may("file-clone", "certs/readme")).isTrue();
  }

  @Test
  void theSystemsShellCanWriteHereDocumentsAndNothingBesideThem() throws IOException {
    String folder = "/private/var/tmp";
    plan(CheckedSettings.EMPTY.with(Key.STRICT_DENY_READ, true));
    assertThat(profile.allowsFile("file-write-data", folder, "DIRECTORY")).isTrue();
    assertThat(List.of("file-write-create", "file-read-data", "file-write-unlink"))
        .allMatch(operation -> may(operation, folder + "/sh-thd-1734"))
        .noneMatch(operation -> may(operation, folder + "/other") || may(operation, folder));
    assertThat(profile.allowsFile("file-write-create", folder + "/sh-thd-1", "SYMLINK")).isFalse();
    assertThat(may("process-exec", folder + "/sh-thd-1")).isFalse();

    plan(CheckedSettings.EMPTY.with(Key.DENY_WRITE, folder));
    assertThat(writable(folder) || writable(folder + "/sh-thd-1734")).isFalse();
  }

  @Test
  void theCacheFoldersThatMoveWithTempSpaceAreAsPrivate() throws IOException {
    plan(CheckedSettings.EMPTY);
    assertThat(writable("/private/var/folders/ab/user/C/fence.0123456789/clang/x")).isTrue();
    assertThat(writable("/private/var/folders/ab/user/C/clang/x")).isFalse();
    assertThat(SCRATCH.writable()).noneMatch(folder -> may("file-write-unlink", folder));
    assertThat(new CommandFolder(SCRATCH.root(), "abcdef0123").writable())
        .noneMatch(folder -> readable(folder + "/x"));
  }
}
