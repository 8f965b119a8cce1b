package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What the kernel holds alone, with no call trapped for it. */
@EnabledOnOs(OS.LINUX)
final class KernelHeldTest extends Conformance {
  private final Path key = file(outside.resolve("secret/key"), "secret");

  private static List<String> trapped(Sandbox.Builder builder) {
    String plan = builder.explain(Command.of("true"));
    String label = "supervised calls: ";
    return List.of(
        plan.substring(plan.indexOf(label) + label.length())
            .lines()
            .findFirst()
            .orElseThrow()
            .split(", "));
  }

  @Test
  void literalDeniesTrapNoOpenForReading() {
    file(outside.resolve("open/note"), "");
    Sandbox.Builder builder =
        writable().denyRead(outside.resolve("secret"), outside.resolve("absent/key")).quietReads();

    assertThat(trapped(builder)).doesNotContain("reads", "guarded_reads");
    Acts.of(
            "read('../outside/secret/key')",
            "finds('../outside/secret', 'key')",
            "os.symlink('../outside/secret', 'link'); finds('link', 'key')",
            "os.link('../outside/secret/key', 'alias')")
        .refusedIn(builder);
    Acts.of(
            "read('../outside/open/note')",
            "finds('../outside', 'open')",
            "finds(os.open('..', 0), 'work')")
        .allowedIn(builder);
  }

  @Test
  void codeTemplateTrapsNoOpenForReading() {
    Sandbox.Builder builder = sandbox().policy(Policy.template("code")).denyRead(key).quietReads();

    assertThat(trapped(builder)).doesNotContain("reads", "guarded_reads");
    fails(builder.run("cat", key.toString()));
  }

  @Test
  void deniesThatTheKernelCannotHoldAreGuarded() {
    assertThat(trapped(sandbox().denyRead("**/.env").quietReads())).contains("guarded_reads");
    assertThat(trapped(writable().denyRead("absent").quietReads())).contains("guarded_reads");
    assertThat(trapped(sandbox().denyRead(key))).contains("reads").doesNotContain("guarded_reads");
    if (TestHost.usesBubblewrap()) {
      assertThat(trapped(sandbox().denyRead(key).quietReads().allowNestedSandboxes()))
          .contains("guarded_reads");
    }
  }

  @Test
  void denyHoldsInAFolderOfManyEntries() {
    for (int i = 0; i < 600; i++) {
      file(outside.resolve("secret/" + i), "");
    }
    Sandbox.Builder builder = sandbox().denyRead(key).quietReads();

    Acts.of("read('../outside/secret/key')").refusedIn(builder);
    Acts.of("read('../outside/secret/599')").allowedIn(builder);
  }

  @Test
  void waiversLeaveFileCallsToTheMounts() {
    file(work.resolve(".git/hooks/pre-commit"), "");
    file(work.resolve("kept"), "");
    file(work.resolve("hidden"), "");
    Sandbox.Builder builder = writable().denyWrite("kept").denyRead("hidden").denyRead(key);
    Acts acts =
        Acts.of(
            "write('kept')",
            "os.unlink('kept')",
            "read('hidden')",
            "os.rename('hidden', 'shown')",
            "write('.git/hooks/pre-commit')",
            "read('../outside/secret/key')");
    if (TestHost.usesBubblewrap()) {
      builder.waive(Protection.PROTECTED_PATHS).waive(Protection.VIOLATION_REPORTS);
      assertThat(trapped(builder)).isSubsetOf("exec", "sockets");
    }

    acts.refusedIn(builder);
    Acts.of("write('new')").allowedIn(builder);
  }

  @Test
  void accessSaysOfAHiddenFileWhatOpenSays() {
    Path settings = file(outside.resolve(".gitconfig"), "[user]\nname = hidden\n");
    Command git =
        sh("test -r \"$1\" || HOME=\"$2\" git config --default none user.name", settings, outside);

    assertThat(succeeds(sandbox().denyRead(settings).run(git))).isEqualTo("none");
    assertThat(succeeds(sandbox().denyRead(settings).quietReads().run(git))).isEqualTo("none");
  }

  @Test
  void subvolumesCannotBeMadeOrRemoved() {
    // SUBVOL_CREATE, SNAP_CREATE_V2 and SNAP_DESTROY of btrfs, on a descriptor of no folder.
    Acts requests =
        Acts.of(
            "fcntl.ioctl(os.pipe()[0], 0x5000940e, 0)",
            "fcntl.ioctl(os.pipe()[0], 0x50009417, 0)",
            "fcntl.ioctl(os.pipe()[0], 0x5000940f, 0)");
    Result result = requests.refusedIn(writable());

    assertThat(requests.outcomes(result).values()).containsOnly("EPERM");
    reported(result, Violation.Kind.CALL, "ioctl");
    Acts clone = Acts.of("fcntl.ioctl(os.pipe()[0], 0x40049409, -1)");
    assertThat(clone.outcomes(writable().run(clone.command())).values()).doesNotContain("EPERM");
  }

  @Test
  void killIsNotInterruptedWhereLandlockHoldsSignals() throws Exception {
    String program =
        """
        import os, signal
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
        failures = 0
        for _ in range(20000):
            try: os.kill(os.getpid(), 0)
            except InterruptedError: failures += 1
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(failures)
        """;
    boolean trapped = TestHost.usesLandlock() && TestHost.landlockAbi() < 6;

    assertThat(Integer.parseInt(succeeds(sandbox().run(python(program)))))
        .isBetween(0, trapped ? 10000 : 0);
  }

  @Test
  void grantsAreFoundThroughASymlinkedHome() throws Exception {
    file(outside.resolve("granted/note"), "found");
    ProcessBuilder jvm = TestHost.jvm(KernelHeldTest.class, work);
    jvm.environment()
        .put("HOME", Files.createSymbolicLink(root.resolve("home"), outside).toString());

    assertThat(TestHost.run(jvm)).isEqualTo("found");
  }

  /** Reads a granted file by way of {@code HOME}. */
  public static void main(String[] arguments) {
    Sandbox.Builder builder =
        Sandbox.builder()
            .workingDirectory(Path.of(arguments[0]))
            .defaultDenyRead()
            .allowRead(".", "~/granted");
    System.out.println(succeeds(builder.run(sh("cat ~/granted/note"))));
  }

  @Test
  void onlyItsOwnTerminalsCanBeOpenedWithNoReadTrapped() throws Exception {
    Process decoy =
        startDecoy(
            python(
                "import os, time; print(os.ttyname(os.openpty()[1]), flush=True); time.sleep(600)"));
    String foreign = decoy.inputReader(StandardCharsets.UTF_8).readLine();
    Acts opens =
        Acts.of(
            "os.open('" + foreign + "', os.O_RDONLY | os.O_NOCTTY)",
            "os.open('" + foreign + "', os.O_RDWR | os.O_NOCTTY)");

    opens.allowedUnconfined(work);
    opens.refusedIn(sandbox().allowPty().quietReads());
    Acts.of("os.open(os.ttyname(os.openpty()[1]), os.O_RDWR)")
        .allowedIn(sandbox().allowPty().quietReads());
  }
}
