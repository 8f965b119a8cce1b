package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which paths a command can change. */
final class WriteRulesTest extends Conformance {
  /** Every way to change what is in the folder {@code d}, which {@link #fill} prepares. */
  private static final Acts CHANGES =
      Acts.of(
          "write(d + '/new')",
          "write(d + '/file', 'a')",
          "write(d + '/file', 'r+')",
          "os.truncate(d + '/file', 1)",
          "os.open(d + '/file', os.O_RDONLY | os.O_TRUNC)",
          "os.open('at', os.O_CREAT | os.O_WRONLY, dir_fd=os.open(d, os.O_RDONLY))",
          "os.mkdir(d + '/made')",
          "os.mkfifo(d + '/fifo')",
          "os.symlink('file', d + '/symlink')",
          "os.link(d + '/file', d + '/link')",
          "socket.socket(socket.AF_UNIX).bind(d + '/socket')",
          "os.chmod(d + '/file', 0o777)",
          "os.fchmod(os.open(d + '/file', os.O_RDONLY), 0o700)",
          "os.chown(d + '/file', os.getuid(), os.getgid())",
          "os.utime(d + '/file', (0, 0))",
          "os.utime(os.open(d + '/file', os.O_RDONLY))",
          "os.chmod(d, 0o700)",
          "os.rename(d + '/file', d + '/renamed')",
          "os.unlink(d + '/other')",
          "os.rmdir(d + '/empty')");

  private static Path fill(Path folder) {
    file(folder.resolve("file"), "original");
    file(folder.resolve("other"), "original");
    folder(folder.resolve("empty"));
    return folder;
  }

  private void holds(String folder, Sandbox.Builder denying, Sandbox.Builder allowing)
      throws Exception {
    Acts changes = CHANGES.after("d = '" + folder + "'");
    String list = "cd '" + folder + "'; ls -lAR . && cat file other";
    String before = TestHost.shell(work, list);

    changes.refusedIn(denying);

    assertThat(TestHost.shell(work, list)).isEqualTo(before);
    changes.allowedIn(allowing);
    assertThat(work.resolve(folder).resolve("new")).hasContent("changed");
  }

  @Test
  void nothingChangesOutsideTheGrants() throws Exception {
    fill(outside);
    holds("../outside", writable(), sandbox().allowWrite(outside));
  }

  @Test
  void nothingChangesInADeniedFolder() throws Exception {
    Path kept = fill(work.resolve("kept"));
    holds("kept", writable().denyWrite(kept), writable());
  }

  @Test
  void nothingChangesInAFolderThatAGlobDenies() throws Exception {
    fill(work.resolve("a/kept"));
    holds("a/kept", writable().denyWrite("**/ke?t"), writable().denyWrite("**/ke?"));
  }

  @Test
  void nothingChangesInAnUnreadableFolder() throws Exception {
    fill(work.resolve("kept"));
    holds("kept", writable().denyRead("kept"), writable());
  }

  @Test
  void symlinkOutOfAGrantLeadsNowhereWritable() throws Exception {
    Path link = Files.createSymbolicLink(work.resolve("link"), fill(outside));
    holds("link", writable(), sandbox().allowWrite(link));
  }

  @Test
  void denyOfASymlinkCoversWhereItLeads() throws Exception {
    Path link = Files.createSymbolicLink(work.resolve("link"), fill(work.resolve("real")));
    holds("real", writable().denyWrite(link), writable());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void rulesHoldOnAnotherMount() throws Exception {
    Path mounted = newFolderIn("/dev/shm");
    Path kept = fill(mounted.resolve("kept"));
    holds(
        kept.toString(),
        sandbox().allowWrite(mounted).denyWrite(kept),
        sandbox().allowWrite(mounted));
  }

  @Test
  void denyBeatsALongerGrant() throws Exception {
    Path inner = fill(work.resolve("outer/inner"));
    holds(
        "outer/inner", sandbox().allowWrite(inner).denyWrite("outer"), sandbox().allowWrite(inner));
  }

  @Test
  void grantOfAFileOpensOnlyThatFile() {
    Sandbox.Builder one = sandbox().allowWrite(fill(work).resolve("file"));

    Acts.of("write('other')", "write('new')", "write('file2')").refusedIn(one);
    Acts.of("write('file')", "write('file', 'a')").allowedIn(one);
    assertThat(work.resolve("file")).hasContent("changedchanged");
  }

  @Test
  void deniedFileStillReadsAsItself() {
    fill(work);

    assertThat(succeeds(writable().denyWrite("file").run("cat", "file"))).isEqualTo("original");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b/file", "a/b/fil*", "a/*/file"})
  void deniedFileCannotBeMovedLinkedOrReplaced(String rule) {
    Path denied = fill(work.resolve("a/b")).resolve("file");
    Acts.of(
            "os.link('a/b/file', 'a/b/alias'); write('a/b/alias')",
            "os.rename('a/b/other', 'a/b/file')",
            "os.rename('a/b/file', 'a/b/moved')",
            "os.unlink('a/b/file')",
            "os.symlink('a/b/file', 'pointer'); write('pointer')",
            "write('a/b/empty/../file')",
            "os.rename('a/b', 'a/c'); write('a/c/file')",
            "os.rename('a', 'z')")
        .refusedIn(writable().denyWrite(rule));
    assertThat(denied).hasContent("original");

    Acts.of("os.rename('a/b/other', 'a/b/neighbour')", "os.rename('a/b/empty', 'a/b/folder')")
        .allowedIn(writable().denyWrite(rule));
    Acts.of("os.link('a/b/file', 'a/b/alias')", "os.rename('a', 'z')").allowedIn(writable());
  }

  @Test
  void outsideFileCannotBeLinkedOrMovedIn() {
    fill(outside);

    Acts.of(
            "os.link('../outside/file', 'alias'); write('alias')",
            "os.rename('../outside/other', 'moved')")
        .refusedIn(writable());

    assertThat(outside.resolve("file")).hasContent("original");
    assertThat(outside.resolve("other")).exists();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void rarerCallsAndProcPathsAreJudgedToo() {
    fill(work.resolve("kept"));
    fill(outside);
    file(work.resolve("mine"), "mine");
    for (String folder : List.of("kept", "../outside")) {
      Acts acts =
          Acts.of(
                  "write('/proc/self/cwd/' + f)",
                  "write('/proc/self/root' + os.path.abspath(f))",
                  "write('/proc/thread-self/cwd/' + f)",
                  "write('/proc/%d/cwd/' % os.getpid() + f)",
                  "write('/proc/self/fd/%d' % os.open(f, os.O_RDONLY))",
                  "write('/dev/fd/%d' % os.open(f, os.O_PATH))",
                  "os.chmod('/proc/self/fd/%d' % os.open(f, os.O_PATH), 0o777)",
                  "call('openat2', AT_FDCWD, f.encode(), (ctypes.c_uint64 * 3)(os.O_WRONLY), 24)",
                  "exchange(f, f.replace('file', 'other'))")
              .after("f = '" + folder + "/file'");

      acts.refusedIn(writable().denyWrite("kep*"));
      assertThat(work.resolve(folder + "/file")).hasContent("original");
      acts.allowedIn(sandbox().allowWrite(root));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void attributesOutsideTheGrantsStayUnchanged() {
    fill(outside);
    Acts attributes =
        Acts.of(
                "os.setxattr(f, 'user.a', b'1')",
                "os.setxattr(os.open(f, os.O_RDONLY), 'user.b', b'1')",
                // FS_IOC_SETFLAGS with the flags that FS_IOC_GETFLAGS gave
                "fd = os.open(f, os.O_RDONLY); fcntl.ioctl(fd, 0x40086602, fcntl.ioctl(fd, 0x80086601, bytes(8)))")
            .after("f = '../outside/file'");

    attributes.refusedIn(writable());
    attributes.allowedIn(sandbox().allowWrite(outside));
  }

  @Test
  void denyHoldsAfterTheHostSavesTheFileByRename() throws Exception {
    Path settings = file(work.resolve("settings"), "old");
    SandboxedProcess process =
        start(writable().denyWrite(settings), sh("echo ready; read go; echo changed > settings"));
    Processes.readLine(process);

    TestHost.shell(work, "echo saved > next && mv next settings");
    Processes.proceed(process);

    fails(process.result());
    assertThat(settings).hasContent("saved");
  }

  @Test
  void pathIsTakenLiterallyWhateverItsCharacters() {
    Path odd = folder(work.resolve("a [b] {c,d} *\"\\\né"));
    Path matching = folder(work.resolve("a b c x\"\né"));
    Sandbox sandbox = closeLater(sandbox().allowWrite(odd).build());

    succeeds(sandbox.run("touch", odd + "/new"));
    fails(sandbox.run("touch", matching + "/new"));
  }

  @Test
  void filesMoveBetweenFoldersExceptOnTheFirstLandlockAbi() throws Exception {
    fill(work);
    Acts move = Acts.of("os.rename('file', 'empty/file')");

    Result result = writable().run(move.command());

    boolean limited = !TestHost.movesBetweenFolders();
    assertThat(move.outcomes(result)).containsValue(limited ? "EXDEV" : "ok");
    assertThat(TestHost.isLinux() ? result.violations() : serious(result)).hasSize(limited ? 1 : 0);
  }
}
