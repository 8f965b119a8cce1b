package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules that go on holding when the host changes their paths after the sandbox was built. */
@EnabledOnOs(OS.LINUX)
final class HostChangesTest extends Conformance {
  /** Runs a script once the host has made a change. A mask may come a moment after that. */
  private Result after(String change, Sandbox.Builder builder, String script) throws Exception {
    SandboxedProcess process =
        start(builder, sh("cd \"$1\"; echo ready; read go; " + script, outside));
    Processes.readLine(process);
    TestHost.shell(outside, change);
    Processes.proceed(process);
    return process.result();
  }

  private void rotatingToken() throws Exception {
    TestHost.shell(
        outside,
        "mkdir -p keys/v1 keys/v2 && echo old > keys/v1/token && echo new > keys/v2/token"
            + " && ln -s v1 keys/data && ln -s data/token keys/token");
  }

  @ParameterizedTest
  @CsvSource({
    "key, key, echo new > next && mv next key",
    "folder, folder/key, rm -r folder && mkdir folder && echo new > folder/key",
    "folder/key, folder/key, mv folder old && mkdir folder && echo new > folder/key",
    "absent, absent, echo new > absent",
    "absent/deep, absent/deep/key, mkdir -p absent/deep && echo new > absent/deep/key"
  })
  void unreportedDenyHoldsForWhatTheHostPutsThere(String denied, String read, String change)
      throws Exception {
    file(outside.resolve("key"), "old");
    file(outside.resolve("folder/key"), "old");
    Sandbox.Builder builder = sandbox().denyRead(outside.resolve(denied)).quietReads();
    String wait = TestHost.usesLandlock() ? "" : "while cat " + read + "; do :; done >/dev/null; ";

    Result result = after(change, builder, wait + "cat " + read + " || exit 7");

    assertThat(result.exitCode()).as(describe(result)).isEqualTo(7);
    assertThat(succeeds(sandbox().run("cat", outside.resolve(read).toString()))).isEqualTo("new");
  }

  @Test
  void denyCoversWhereItsSymlinksLeadForTheNextCommand() throws Exception {
    rotatingToken();
    Path next = outside.resolve("keys/v2/token");
    Sandbox sandbox = closeLater(sandbox().denyRead(outside.resolve("keys/token")).build());
    Command read = sh("cat \"$1\"", next);
    succeeds(sandbox.run(read));

    TestHost.shell(outside, "ln -s v2 keys/next && mv -T keys/next keys/data");

    assertThat(sandbox.checkRead(next).allowed()).isFalse();
    fails(sandbox.run(read));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void denyCoversWhereItsSymlinksLeadDuringARun(boolean quiet) throws Exception {
    rotatingToken();
    Sandbox.Builder builder = sandbox().denyRead(outside.resolve("keys/token"));

    Result result =
        after(
            "ln -s v2 keys/next && mv -T keys/next keys/data",
            quiet ? builder.quietReads() : builder,
            "while cat keys/token; do :; done >/dev/null; cat keys/v2/token || exit 7");

    assertThat(result.exitCode()).isEqualTo(7);
  }

  @Test
  void commandCannotLiftADenyByRemovingItsSymlink() throws Exception {
    Path key = file(outside.resolve("key"), "secret");
    Files.createSymbolicLink(work.resolve("link"), key);
    Sandbox sandbox = closeLater(writable().denyRead("link").build());

    sandbox.run("rm", "link");

    fails(sandbox.run("cat", key.toString()));
  }

  @Test
  void readableFileThatIsMovedToADeniedPathIsMaskedOrEndsTheCommand() throws Exception {
    file(outside.resolve("next"), "new");
    Path key = outside.resolve("key");
    SandboxedProcess process =
        start(
            sandbox().denyRead(key).quietReads(),
            sh(
                "echo ready; until test -e \"$1\"; do :; done; while cat \"$1\"; do :; done >/dev/null",
                key));
    Processes.readLine(process);

    Files.move(outside.resolve("next"), key);

    if (TestHost.usesLandlock()) {
      reported(fails(process.result()), Violation.Kind.FAILURE, key);
    } else {
      quiet(process.result());
    }
  }

  @Test
  void grantedFileThatIsSavedByRenameGivesTheNewBytesOrAViolation() throws Exception {
    Path note = file(outside.resolve("note"), "old");
    Sandbox.Builder builder = sandbox().defaultDenyRead().allowRead(work).allowRead(note);

    Result result =
        after(
            "echo new > next && mv next note",
            builder,
            "until test \"$(cat note || echo refused)\" != old -a -s note; do :; done; grep new note");

    if (TestHost.usesLandlock()) {
      assertThat(reported(fails(result), Violation.Kind.READ, note).rule()).contains("replaced");
    } else {
      succeeds(result);
      quiet(result);
    }
  }

  @Test
  void fileBesideADeniedOneThatIsSavedByRenameGivesTheNewBytesOrAViolation() throws Exception {
    Path settings = file(outside.resolve("settings"), "old");
    Sandbox.Builder builder = sandbox().denyRead(outside.resolve("absent")).quietReads();

    Result result = after("echo new > next && mv next settings", builder, "grep new settings");

    if (TestHost.usesLandlock()) {
      assertThat(reported(fails(result), Violation.Kind.READ, settings).toString())
          .contains("replaced", "reportReads()");
    } else {
      succeeds(result);
    }
  }

  @Test
  void writableFileThatIsSavedByRenameIsReported() throws Exception {
    Path log = file(outside.resolve("log"), "old");

    Result result =
        after("echo new > next && mv next log", sandbox().allowWrite(log), "echo x >> log");

    assertThat(fails(result).violations())
        .anyMatch(v -> v.target().equals(log.toString()) && v.rule().contains("replaced"));
  }

  @Test
  void mountsAloneKeepProtectingAFileThatTheHostReplaces() throws Exception {
    Path kept = file(outside.resolve("kept"), "old");
    Sandbox.Builder builder = sandbox().allowWrite(outside).denyWrite(kept);
    if (!TestHost.usesLandlock()) {
      builder.waive(Protection.PROTECTED_PATHS).waive(Protection.VIOLATION_REPORTS);
    }

    fails(
        after(
            "echo new > next && mv next kept",
            builder,
            "while true >> kept; do :; done; echo x >> kept"));
    assertThat(kept).hasContent("new");
  }

  @Test
  void denyHoldsInASessionForWhatTheHostPutsThere() throws Exception {
    Path key = outside.resolve("key");
    Sandbox sandbox = closeLater(sandbox().denyRead(key).quietReads().build());
    Session session = closeLater(sandbox.openSession());
    SandboxedProcess process =
        session.start(
            sh("echo ready; read go; while cat \"$1\"; do :; done >/dev/null; exit 7", key));
    Processes.readLine(process);

    file(key, "new");
    Processes.proceed(process);

    assertThat(process.waitFor()).isEqualTo(7);
    fails(session.run("cat", key.toString()));
  }

  @Test
  void protectedPathThatTheHostLinksElsewhereIsProtectedThereDuringARun() throws Exception {
    folder(outside.resolve(".git"));
    Path hook = file(outside.resolve("scripts/pre-commit"), "kept");

    Result result =
        after(
            "ln -s ../scripts .git/hooks",
            sandbox().allowWrite(outside),
            "while true >> scripts/pre-commit; do :; done; echo x >> scripts/pre-commit");

    reported(fails(result), Violation.Kind.WRITE, hook);
    assertThat(hook).hasContent("kept");
  }
}
