package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** How refusals come back as data. */
final class ViolationsTest extends Conformance {
  @Test
  void tellPathOperationRuleProcessAndRemedy() {
    Path kept = file(work.resolve("kept"), "");
    Instant before = Instant.now();

    Result result = writable().denyWrite("kept").run(sh("rm -f kept; mkdir ../outside/new"));

    Violation removal = reported(result, Violation.Kind.WRITE, kept);
    assertThat(removal.rule()).isEqualTo("denyWrite(kept)");
    assertThat(removal.explicit()).isTrue();
    assertThat(removal.process()).contains("rm");
    assertThat(removal.pid()).isPresent();
    assertThat(removal.time()).isBetween(before.minusSeconds(1), Instant.now());
    Violation creation = reported(result, Violation.Kind.WRITE, outside.resolve("new"));
    assertThat(creation.explicit()).isFalse();
    assertThat(creation.operation()).isNotBlank().isNotEqualTo(removal.operation());
    assertThat(creation.toString()).contains("allowWrite").hasLineCount(1);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "macOS logs a denial before other errors")
  void whatWouldFailAnywayIsNoViolation() {
    String script =
        "mkdir -p \"$PWD\" /usr/bin; mkdir /usr; rm -f absent; cat absent; test -w /etc; true";

    quiet(sandbox().reportReads().run(sh(script)));
  }

  @Test
  void refusedReadsAreReportedOnRequest() {
    Path key = file(outside.resolve("key"), "secret");

    Result result = sandbox().denyRead(outside).reportReads().run("cat", key.toString());

    assertThat(reported(fails(result), Violation.Kind.READ, key).rule()).contains("denyRead");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the log of macOS drops lines in a flood")
  void repeatsAreCountedAndTheListIsBounded() {
    String flood =
        """
        for name in ['same'] * 50 + [str(i) for i in range(1500)]:
            try: open(name, 'w')
            except OSError: pass
        """;

    Result result = sandbox().run(python(flood));

    assertThat(reported(result, Violation.Kind.WRITE, work.resolve("same")).count()).isEqualTo(50);
    assertThat(result.violations()).hasSizeLessThan(1500);
    assertThat(result.violationsTruncated()).isTrue();
  }

  @Test
  void noiseIsMarkedAndIgnoredTargetsAreLeftOut() {
    Result result =
        Acts.of(
                "os.mkdir('__pycache__')",
                "write('a.tmp')",
                "write('../outside/x')",
                "write('wanted')")
            .refusedIn(sandbox().ignoreViolations("*.tmp", outside.toString()));

    assertThat(result.violations())
        .filteredOn(violation -> TestHost.isLinux() || violation.target().startsWith("" + root))
        .extracting(
            violation -> work.relativize(Path.of(violation.target())) + " " + violation.harmless())
        .containsExactly("__pycache__ true", "wanted false");
  }

  @Test
  void controlCharactersAreEscapedWhenPrinted() {
    String name = "a\nb\u001b[2J";

    Result result = sandbox().run("touch", name);

    assertThat(reported(result, Violation.Kind.WRITE, work + "/" + name).toString())
        .contains("a\\nb\\x1b[2J");
    assertThat(result.toString()).doesNotContain("\u001b");
  }

  @Test
  void listenerHearsWhileTheCommandRuns() throws Exception {
    CompletableFuture<Violation> heard = new CompletableFuture<>();

    SandboxedProcess process =
        start(sandbox().onViolation(withoutRoutine(heard::complete)), sh("touch early; read go"));

    assertThat(heard.get().target()).isEqualTo(work + "/early");
    assertThat(process.isAlive()).isTrue();
    assertThat(process.violations()).isNotEmpty();
  }

  @Test
  void stuckOrThrowingListenerStallsNothing() throws Exception {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    closeLater(() -> release.complete(true));
    List<String> heard = new CopyOnWriteArrayList<>();
    Sandbox.Builder builder =
        sandbox()
            .onViolation(
                violation -> {
                  throw new IllegalStateException("released: " + release.join());
                })
            .onViolation(withoutRoutine(violation -> heard.add(violation.target())));

    SandboxedProcess process = start(builder, sh("mkdir a b"));

    assertThat(process.waitFor()).isNotZero();
    release.complete(true);
    eventually("the other listener has heard both", () -> heard.size() == 2);
    assertThat(heard).containsExactly(work + "/a", work + "/b");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void badPointersAndHopelessPathsGetAnErrorAndNoHang() throws IOException {
    Files.createSymbolicLink(work.resolve("loop"), Path.of("loop"));

    Acts.of(
            "checked(libc.mkdir(ctypes.c_void_p(8), 0o700))",
            "checked(libc.execve(b'/bin/true', ctypes.c_void_p(8), None))",
            "write('x' * 5000)",
            "write('loop')",
            "write('')",
            "os.mkdir('x', dir_fd=99)")
        .refusedIn(writable());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void callThatCannotBeCheckedIsDeniedAndReported() throws Exception {
    // The kernel lets only root see the memory of a program that its user cannot read.
    Path opaque = Files.copy(Path.of("/bin/sh").toRealPath(), outside.resolve("opaque"));
    Files.setPosixFilePermissions(opaque, PosixFilePermissions.fromString("--x--x--x"));

    Result result = writable().denyWrite("*.key").run(opaque.toString(), "-c", "echo > a.key");

    assertThat(work).isEmptyDirectory();
    assertThat(fails(result).violations())
        .extracting(Violation::kind)
        .containsAnyOf(Violation.Kind.FAILURE, Violation.Kind.WRITE);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void programThatHidesItsMemoryIsStillServed() {
    // PR_SET_DUMPABLE, as ssh-agent calls it
    Acts.of("write('allowed')").after("checked(libc.prctl(4, 0, 0, 0, 0))").allowedIn(writable());
  }

  /** On macOS every program starts with a few harmless denials. */
  private static Consumer<Violation> withoutRoutine(Consumer<Violation> listener) {
    return violation -> {
      if (TestHost.isLinux() || !violation.harmless()) {
        listener.accept(violation);
      }
    };
  }
}
