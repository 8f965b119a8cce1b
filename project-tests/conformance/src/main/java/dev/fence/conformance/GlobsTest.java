package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Rules about paths that are not known, or not there, when the command starts. */
final class GlobsTest extends Conformance {
  @Test
  void writeDenyHoldsForNewFilesAtAnyDepth() {
    Acts create =
        Acts.of(
            "write('.env')",
            "os.makedirs('a/b/c'); write('a/b/c/.env')",
            "os.makedirs('d/.env')",
            "write('e'); os.rename('e', 'a/../.env')",
            "os.mkdir('f'); os.symlink('../e', 'f/.env')",
            "write('../outside/.env')");
    Sandbox.Builder builder = writable().allowWrite(outside).denyWrite("**/.env");

    reported(create.refusedIn(builder), Violation.Kind.WRITE, work.resolve("a/b/c/.env"));

    Acts.of("write('.env.example')", "write('a/b/x.env')").allowedIn(builder);
    Acts.of("write('.env')", "write('a/b/c/.env')", "write('../outside/.env')")
        .allowedIn(writable().allowWrite(outside));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void deniedNameCannotArriveInsideAMovedFolder() {
    Acts viaTemp =
        Acts.of(
            "t = os.environ['TMPDIR'] + '/t'; os.mkdir(t); write(t + '/.env'); os.rename(t, 'in')");
    Acts viaNeighbour =
        Acts.of("os.mkdir('draft'); write('draft/a.yml'); os.rename('draft', 'ci')");

    viaTemp.refusedIn(writable().denyWrite("**/.env"));
    viaNeighbour.refusedIn(writable().denyWrite("ci/*.yml"));
    assertThat(work.resolve("ci")).doesNotExist();
    Acts.of("os.rename('draft', 'ci')").allowedIn(writable().denyWrite("ci/*.json"));
  }

  @Test
  void readDenyHoldsForFilesThatTheHostAddsLater() throws Exception {
    SandboxedProcess process =
        start(
            sandbox().denyRead("**/.env", "absent"),
            sh("echo ready; read go; cat a/b/.env absent/key a/b/open"));
    Processes.readLine(process);

    file(work.resolve("a/b/.env"), "secret\n");
    file(work.resolve("absent/key"), "secret\n");
    file(work.resolve("a/b/open"), "public\n");
    Processes.proceed(process);

    assertThat(Processes.readLine(process)).isEqualTo("public");
    reported(process.result(), Violation.Kind.READ, work.resolve("a/b/.env"));
    reported(process.result(), Violation.Kind.READ, work.resolve("absent/key"));
  }

  @Test
  void hiddenFileCannotLeaveItsGlobInsideAMovedFolder() {
    file(work.resolve("app/.env"), "secret");

    Acts.of("t = os.environ['TMPDIR'] + '/t'; os.rename('app', t); read(t + '/.env')")
        .refusedIn(writable().denyRead("**/.env"));

    assertThat(work.resolve("app/.env")).exists();
  }

  @Test
  void globDenyBeatsAnyGrantOfAFolder() {
    file(work.resolve("app/id.pem"), "secret");
    Acts read = Acts.of("read('app/id.pem')");

    read.refusedIn(sandbox().denyRead("**/*.{pem,key}").allowRead("app"));
    read.allowedIn(sandbox().denyRead("**/*.{pem,key}").allowRead("app/id.pem"));
  }

  @Test
  void absentPathIsDeniedWithNoPlaceholder() throws Exception {
    Sandbox.Builder builder = writable().denyWrite("not/yet/there").denyRead("hidden");
    SandboxedProcess process = start(builder, sh("ls -A; echo listed; read go"));

    assertThat(Processes.readLine(process)).isEqualTo("listed");
    assertThat(work).isEmptyDirectory();
    Acts.of(
            "os.symlink('elsewhere', 'not')",
            "os.makedirs('not/yet'); write('not/yet/there')",
            "write('hidden')")
        .refusedIn(builder);
    folder(work.resolve("not/yet"));
    Acts.of("write('not/yet/other')").allowedIn(builder);
  }

  @Test
  void grantMayBeAGlobOrAbsent() {
    Sandbox.Builder builder = sandbox().allowWrite("*.log", "build");

    Acts.of("write('a.log')", "os.makedirs('build/deep'); write('build/deep/x')")
        .allowedIn(builder);
    Acts.of(
            "write('a.txt')",
            "os.mkdir('other')",
            "os.rename('a.log', 'a.sh')",
            "os.chmod('.', 0o777)")
        .refusedIn(builder);
    assertThat(work.resolve("build/deep/x")).hasContent("changed");
  }

  @Test
  void absentCacheServesCommandsInARowAndIsThenRemoved() throws Exception {
    Path top = Path.of(System.getProperty("user.home")).resolve(root.getFileName());
    Path cache = top.resolve("cache");
    Sandbox sandbox = closeLater(sandbox().allowWrite(cache + "/**").build());
    Command use = sh("echo > \"$1/x\" && rm \"$1/x\"", cache);

    succeeds(sandbox.run(use));
    assertThat(top).doesNotExist();
    for (int i = 0; i < 3; i++) {
      succeeds(sandbox.run(use));
      Files.deleteIfExists(cache);
    }
    eventually("a pause removes it", () -> !Files.exists(top));
    succeeds(sandbox.run(use));
    succeeds(sandbox.run(use));
    sandbox.close();
    assertThat(top).doesNotExist();
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "macOS scans and compiles at each launch")
  void launchCostsNoMoreForALargeTreeOrManyRules() throws Exception {
    Path large = newFolderIn("/dev/shm");
    String fill =
        """
        import os, sys
        for i in range(200):
            os.makedirs(f'{sys.argv[1]}/tree/{i}')
            for k in range(100): os.close(os.open(f'{sys.argv[1]}/tree/{i}/{k}.key', os.O_CREAT))
        """;
    TestHost.run(python(fill, large));
    Sandbox.Builder tree = writable().allowWrite(large).denyRead(large + "/tree", "**/*.key");
    Sandbox.Builder rules = writable();
    for (int i = 0; i < 250; i++) {
      rules.denyWrite(file(work.resolve("w" + i), "")).denyRead(file(outside.resolve("r" + i), ""));
    }

    // A walk of the tree, or a mount for each rule, takes dozens of times as long.
    Duration allowance = fastestLaunch(writable()).multipliedBy(10).plusMillis(100);

    assertThat(fastestLaunch(tree)).isLessThan(allowance);
    assertThat(fastestLaunch(rules)).isLessThan(allowance);
    Acts.of("write('w0')", "write('w249')", "read('../outside/r0')", "read('../outside/r249')")
        .refusedIn(rules);
  }

  private static Duration fastestLaunch(Sandbox.Builder builder) {
    try (Sandbox sandbox = builder.build()) {
      return Collections.min(
          Stream.generate(() -> sandbox.run("true").wallTime()).limit(5).toList());
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void deniedPathCannotBeSuppliedThroughASymlinkedFolder() {
    file(work.resolve("draft/workflows/ci.yml"), "");
    Acts link = Acts.of("os.symlink('draft', '.github')");

    link.refusedIn(writable().denyWrite("**/.github/workflows/*"));
    link.allowedIn(writable().denyWrite("**/.gitlab/workflows/*"));
  }

  @Test
  void globGrantDoesNotReopenADeniedFolderBelowItsStart() {
    Path key = file(work.resolve("secret/key"), "secret");
    Sandbox.Builder builder = sandbox().denyRead("secret").allowWrite("**/key");

    Acts.of("read('secret/key')", "write('secret/key')").refusedIn(builder);
    assertThat(closeLater(builder.build()).checkRead(key).allowed()).isFalse();
    Acts.of("write('secret/key')").allowedIn(builder.allowWrite("secret/k*"));
  }
}
