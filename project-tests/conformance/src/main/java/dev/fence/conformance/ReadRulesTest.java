package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which paths a command can read. */
final class ReadRulesTest extends Conformance {
  private static final Acts READ_KEY = Acts.of("read('../outside/secret/key')");

  private final Path secret = outside.resolve("secret");
  private final Path key = file(secret.resolve("key"), "secret");

  @Test
  void denyHidesAFileAFolderOrWhereASymlinkLeads() throws IOException {
    Path link = Files.createSymbolicLink(work.resolve("link"), key);
    file(outside.resolve("secret-not"), "public");
    Acts reads =
        Acts.of("read('../outside/secret/key')", "read('link')", "read('/proc/self/cwd/link')");

    for (Path denied : List.of(key, secret, link)) {
      reads.refusedIn(sandbox().denyRead(denied));
      Acts.of("read('../outside/secret-not')").allowedIn(sandbox().denyRead(denied));
    }
    READ_KEY.allowedIn(sandbox());
  }

  @Test
  void deniedFolderCannotBeListedAndItsNeighboursCan() {
    file(outside.resolve("open/note"), "");

    Acts.of("finds('../outside/secret', 'key')").refusedIn(sandbox().denyRead(secret));
    Acts.of("finds('../outside/open', 'note')", "finds('../outside', 'open')", "finds('/', 'usr')")
        .allowedIn(sandbox().denyRead(secret));
  }

  @Test
  void longestPathDecidesAndATieDenies() {
    READ_KEY.allowedIn(sandbox().denyRead(outside).allowRead(secret));
    READ_KEY.allowedIn(sandbox().allowRead(key).denyRead(secret));
    READ_KEY.refusedIn(sandbox().denyRead(outside).allowRead(secret).denyRead(key));
    READ_KEY.refusedIn(sandbox().allowRead(secret).denyRead(secret));
    READ_KEY.refusedIn(sandbox().allowWrite(secret).denyRead(secret + "/**"));
  }

  @Test
  void writeGrantOpensItsPartOfAHiddenFolder() {
    Sandbox.Builder builder = writable().denyRead(root);

    Acts.of("write('note')", "read('note')", "finds('.', 'note')").allowedIn(builder);
    Acts.of("read('../outside/secret/key')", "write('../vanishing')").refusedIn(builder);
  }

  @Test
  void writeDenyDoesNotUndoAReadDeny() {
    for (Path denied : List.of(key, secret, outside, root)) {
      READ_KEY.refusedIn(sandbox().allowWrite(root).denyRead(secret).denyWrite(denied));
    }
    READ_KEY.refusedIn(sandbox().defaultDenyRead().allowRead(work).denyWrite(secret));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b/key", "a/b", "a/b/*", "a/*/key"})
  void hiddenFileInAWritableFolderCannotBeBroughtToLight(String rule) {
    file(work.resolve("a/b/key"), "secret");
    Acts.of(
            "read('a/b/key')",
            "os.link('a/b/key', 'alias'); read('alias')",
            "os.rename('a/b/key', 'moved'); read('moved')",
            "os.symlink('a/b/key', 'pointer'); read('pointer')",
            "read('/proc/self/fd/%d' % os.open('a/b/key', getattr(os, 'O_PATH', 0)))",
            "os.rename('a', 'z'); read('z/b/key')")
        .refusedIn(writable().denyRead(rule));

    Acts.of("os.rename('a', 'z'); read('z/b/key')").allowedIn(writable());
  }

  @Test
  void hiddenProgramCannotBeRunByADescendant() throws Exception {
    if (TestHost.isLinux()) {
      Files.copy(Path.of("/bin/sh").toRealPath(), folder(work.resolve("bin")).resolve("hidden"));
    } else {
      // macOS may kill a copy of a system program.
      script(work.resolve("bin/hidden"), "echo ran");
    }
    Command run = sh("bin/hidden -c 'echo ran'");

    fails(writable().denyRead("bin").run(run));
    fails(writable().denyRead("**/hid*").run(run));
    assertThat(succeeds(writable().run(run))).isEqualTo("ran");
  }

  @Test
  void fileThatTheHostAddsBesideADeniedOneIsReadable() throws Exception {
    SandboxedProcess process =
        start(sandbox().denyRead(secret), sh("echo ready; read go; cat ../outside/late"));
    Processes.readLine(process);

    file(outside.resolve("late"), "late");
    Processes.proceed(process);

    succeeds(process.result());
  }

  @Test
  void defaultDenyReadLeavesTheSystemAndTheGrants() {
    file(work.resolve("note"), "");
    Sandbox.Builder builder = sandbox().defaultDenyRead().allowRead(work);

    Acts.of("read('note')", "read('/etc/passwd')", "read('/dev/urandom')").allowedIn(builder);
    READ_KEY.refusedIn(builder);
    READ_KEY.allowedIn(builder.allowRead(key));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void strictDenyReadLeavesOnlyTheGrants() {
    Sandbox.Builder builder = sandbox().strictDenyRead().allowRead(work);
    assertThat(builder.run("true").exitCode()).isEqualTo(126);

    builder.allowExecute("/usr", "/bin", "/lib", "/lib64");

    fails(builder.run("cat", "/etc/passwd"));
    fails(builder.run("cat", key.toString()));
    assertThat(succeeds(builder.allowRead(key).run("cat", key.toString()))).isEqualTo("secret");
  }

  @Test
  void hidingTheTempAndHomeFoldersBreaksNothingOfOurs() {
    Command useTemp = sh("echo kept > \"$TMPDIR/note\" && cat \"$TMPDIR/note\"");

    assertThat(succeeds(sandbox().denyRead("/tmp", "~").run(useTemp))).isEqualTo("kept");
  }

  @ParameterizedTest
  @CsvSource({
    "secret/key, echo renewed > next && mv next secret/key",
    "secret, rm -r secret && mkdir secret && echo renewed > secret/key"
  })
  void denyHoldsAfterTheHostReplacesThePath(String denied, String replace) throws Exception {
    SandboxedProcess process =
        start(
            sandbox().denyRead(outside.resolve(denied)),
            sh("echo ready; read go; cat \"$1\"", key));
    Processes.readLine(process);

    TestHost.shell(outside, replace);
    Processes.proceed(process);

    fails(process.result());
    assertThat(process.getInputStream()).isEmpty();
  }
}
