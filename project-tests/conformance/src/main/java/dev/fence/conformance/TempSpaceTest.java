package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code TMPDIR}, and the folders that programs use whatever it says. */
final class TempSpaceTest extends Conformance {
  @Test
  void tempFolderIsEmptyAtFirstAndRemovedWhateverItHolds() {
    Command litter =
        sh(
            """
            set -e; cd "$TMPDIR"; test -z "$(ls -A)"; mktemp "$PWD/XXXXXX"
            mkdir -p locked/in; ln -s "$1" link; chmod 0 locked/in locked
            """,
            outside);
    Path bystander = file(outside.resolve("bystander"), "");
    Sandbox sandbox = closeLater(sandbox().build());

    succeeds(sandbox.run(litter));
    Path made = Path.of(succeeds(sandbox.run(litter)));

    assertThat(made).doesNotExist();
    assertThat(made.resolveSibling("locked")).doesNotExist();
    assertThat(bystander).exists();
  }

  @Test
  void oneCommandCannotChangeTheTempFilesOfAnother() throws Exception {
    Sandbox sandbox = closeLater(sandbox().build());
    SandboxedProcess first =
        sandbox.start(
            sh("f=$(mktemp \"$TMPDIR/XXXXXX\"); echo mine > $f; echo $f; read go; cat $f"));

    var unused = sandbox.run(sh("echo theirs > \"$1\"; rm \"$1\"", Processes.readLine(first)));
    Processes.proceed(first);

    assertThat(Processes.readLine(first)).isEqualTo("mine");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/tmp", "/dev/shm"})
  @EnabledOnOs(OS.LINUX)
  void hardCodedFoldersWorkAndKeepNothing(String folder) {
    Path entry = Path.of(folder, "conformance-" + UUID.randomUUID());

    Result result =
        Acts.of(
                "write(e); os.chmod(e, 0o700); os.rename(e, e + '.moved'); read(e + '.moved')",
                "os.makedirs(e + '/a'); write(e + '/a/f'); os.unlink(e + '/a/f'); write(e + '/g')",
                "import tempfile; tempfile.TemporaryFile(dir=os.path.dirname(e)).write(b'x')")
            .after("e = '" + entry + "'")
            .allowedIn(sandbox());

    assertThat(result.violations()).isEmpty();
    assertThat(entry).doesNotExist();
    assertThat(Path.of(entry + ".moved")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/tmp", "/dev/shm"})
  @EnabledOnOs(OS.LINUX)
  void hostsTempFilesStayUnchangedAndShowOnlyUnderLandlock(String folder) {
    Path theirs = newFolderIn(folder);
    Path note = file(theirs.resolve("note"), "original");
    String prelude = "d = '" + theirs + "'";
    Acts read = Acts.of("read(d + '/note')").after(prelude);
    Acts changes =
        Acts.of(
                "write(d + '/note')",
                "write(d + '/new')",
                "os.chmod(d + '/note', 0o777)",
                "os.link(d + '/note', d + '.alias'); write(d + '.alias')",
                "os.symlink(d + '/note', d + '.pointer'); write(d + '.pointer')",
                "os.unlink(d + '/note')",
                "os.rename(d, d + '.moved')")
            .after(prelude);

    changes.refusedIn(sandbox());

    assertThat(note).hasContent("original");
    assertThat(read.outcomes(sandbox().run(read.command())))
        .containsValue(TestHost.usesLandlock() ? "ok" : "ENOENT");
    assertThat(closeLater(sandbox().build()).checkRead(note).allowed())
        .isEqualTo(TestHost.usesLandlock());
    read.allowedIn(sandbox().allowRead(theirs));
  }

  @Test
  void grantedTempDirIsTheHostsOwnFolder(@TempDir Path granted) {
    file(granted.resolve("in"), "from the host");

    succeeds(sandbox().allowWrite(granted).run(sh("cp \"$1/in\" \"$1/out\"", granted)));

    assertThat(granted.resolve("out")).hasContent("from the host");
  }

  @Test
  void workingDirectoryAndProgramInTmpAreReadableButNotWritable() throws IOException {
    Path directory = newFolderIn("/tmp");
    file(directory.resolve("note"), "seen");
    Path program = script(newFolderIn("/tmp").resolve("tool"), "cat note; touch new");

    Result result = sandbox().run(Command.of(program.toString()).directory(directory));

    assertThat(fails(result).stdout()).isEqualTo("seen");
    reported(result, Violation.Kind.WRITE, directory.resolve("new"));
  }

  @Test
  void programWrittenToTempSpaceRuns() {
    String script = "cd \"$TMPDIR\"; printf '#!/bin/sh\\necho ran' > p; chmod +x p; ./p";

    assertThat(succeeds(sandbox().defaultDenyRead().allowRead(work).run(sh(script))))
        .isEqualTo("ran");
  }
}
