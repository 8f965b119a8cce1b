package dev.fence.macos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Protection;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.FileRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a Mac's tools and its log need of a launch, against STAND-INS that confine nothing. */
@Timeout(120)
class StandInToolsTest {
  private static final String LOG_A_DENIAL =
      "printf '{\"processID\":0,\"eventMessage\":\"Sandbox: sh(7) deny(1) file-write-create"
          + " /own.test\\\\nfence:%s\"}\\n' $FENCE_TREE >>system.log; ";

  @TempDir(factory = ShortTempDir.class)
  Path folder;

  private Trials trials;

  @BeforeEach
  void installStandIns() throws IOException {
    trials = StandInBackend.install(folder);
  }

  private Sandbox.Builder reporting() {
    return StandInBackend.builder().workingDirectory(folder);
  }

  private Sandbox.Builder quiet() {
    return reporting().waive(Protection.VIOLATION_REPORTS);
  }

  @Test
  void violationsAreCompleteWhileACommandRunsThoughTheLogIsLate() throws IOException {
    Files.createFile(folder.resolve("late"));
    try (Sandbox sandbox = reporting().build()) {
      SandboxedProcess process = sandbox.start(Command.shell(LOG_A_DENIAL + "echo done; read _"));
      assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("done");
      assertThat(process.violations()).extracting(Violation::target).containsExactly("/own.test");
    }
  }

  @Test
  void aResultIsCompleteWhileItsJobsLiveOn() throws IOException {
    Files.createFile(folder.resolve("late"));
    try (Sandbox sandbox = reporting().build();
        Session session = sandbox.openSession()) {
      assertThat(session.run(Command.shell(LOG_A_DENIAL + "sleep 60 &")).violations())
          .extracting(Violation::target)
          .containsExactly("/own.test");
    }
  }

  @Test
  void programsThatIgnoreTheUsualVariablesGetTheirOwn() {
    String script =
        "echo ${TMPPREFIX#$TMPDIR} ${CLAUDE_CODE_TMPDIR#$TMPDIR}. $NODE_USE_ENV_PROXY"
            + " $JAVA_TOOL_OPTIONS";
    assertThat(quiet().allowDomain("api.test").run(Command.shell(script)).stdout())
        .startsWith("/zsh . 1 ")
        .contains(
            "-Daether.connector.http.useSystemProperties=true",
            "-Daether.transport.apache.useSystemProperties=true");
  }

  @Test
  void xcrunGetsACopyOfItsCacheInAFolderThatGoesAgain() throws IOException {
    Path hosts = Files.writeString(folder.resolve("T/xcrun_db"), "known tools\n");
    String script = "cat $xcrun_db; echo changed >$xcrun_db; test -d 0/$DIRHELPER_USER_DIR_SUFFIX";
    assertThat(quiet().run(Command.shell(script + " && echo made")).stdout())
        .isEqualTo("known tools\nmade\n");
    assertThat(hosts).hasContent("known tools");
    assertThat(folder.resolve("C")).isEmptyDirectory();
  }

  @Test
  void tempSpaceLeavesTheUsersTempFolderBeforeItIsRemoved() throws IOException {
    quiet().run(Command.shell("mkdir $TMPDIR/TemporaryItems; rm -r C/*; touch -t 200001010000 C"));
    assertThat(Files.getLastModifiedTime(folder.resolve("C")))
        .isGreaterThan(FileTime.fromMillis(1_000_000_000_000L));
    assertThat(folder.resolve("T")).isEmptyDirectory();
    assertThat(folder.resolve("C")).isEmptyDirectory();
  }

  @Test
  void absentCachesAreMadeForTheRunAndKeptOnlyIfUsed() throws IOException {
    Path home = Files.createDirectory(folder.resolve("home")).toRealPath();
    List<String> grants = List.of("~/.gradle/caches/**", "~/go/pkg/**", "~/.history");
    FileRules files =
        Planned.rules(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, grants), home.toString()).files();
    AbsentGrants first = AbsentGrants.make(files);
    AbsentGrants.make(files).close();
    Files.createFile(home.resolve(".gradle/caches/jar"));
    assertThat(home.resolve("go/pkg")).isDirectory();
    first.close();
    assertThat(home.toFile().list()).containsExactly(".gradle");
  }

  @Test
  void aProfileThatMacOsDoesNotCompileIsNotBlamedOnNesting() throws IOException {
    Files.writeString(
        folder.resolve("sandbox-exec"), "#!/bin/sh\necho 'unbound variable' >&2; exit 65\n");
    assertThat(trials.launchProblem().orElseThrow())
        .contains("does not compile", "unbound variable")
        .doesNotContain("nest");
  }
}
