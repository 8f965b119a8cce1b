package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Limit;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** When a command and its descendants end. */
final class LifetimeTest extends Conformance {
  /** Leaves a background child, an orphan and a daemon, on Linux in a session of its own. */
  private static final String SCATTER =
      """
      sleep "$1" &
      (sleep "$1" &)
      python3 -ISc 'import os, sys
      if os.fork() == 0:
          os.setsid() if sys.platform == "linux" else None
          if os.fork() == 0: os.execvp("sleep", ["sleep", sys.argv[1]])' "$1"
      """;

  private final String mark = Processes.newMark();

  @AfterEach
  void killSurvivors() {
    Processes.marked(mark).forEach(ProcessHandle::destroyForcibly);
  }

  private SandboxedProcess scattered(Sandbox sandbox) throws Exception {
    SandboxedProcess process = sandbox.start(sh(SCATTER + "read go", mark));
    Processes.awaitSleepers(mark, 3);
    return process;
  }

  @Test
  void noDescendantOutlivesTheCommand() throws Exception {
    SandboxedProcess process = scattered(closeLater(sandbox().build()));

    Processes.proceed(process);

    assertThat(process.waitFor()).isZero();
    assertThat(Processes.marked(mark)).isEmpty();
  }

  @Test
  void destroyForciblyEndsTheTree() throws Exception {
    SandboxedProcess process = scattered(closeLater(sandbox().build()));

    assertThat(process.destroyForcibly().waitFor()).isEqualTo(137);
    assertThat(Processes.marked(mark)).isEmpty();
  }

  @Test
  void closeEndsRunningCommandsAndRefusesNewOnes() throws Exception {
    Sandbox sandbox = closeLater(sandbox().build());
    SandboxedProcess process = scattered(sandbox);

    sandbox.close();

    assertThat(process.isAlive()).isFalse();
    assertThat(Processes.marked(mark)).isEmpty();
    assertThatThrownBy(() -> sandbox.run("true")).hasMessageContaining("closed");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void commandCannotFreeItsTreeByStoppingOrKillingItsParent() throws Exception {
    SandboxedProcess process =
        start(
            sandbox(),
            sh(SCATTER + "kill -STOP $PPID; kill -KILL $PPID; echo tried; read go", mark));
    Processes.readUntil(process, "tried\n");

    process.destroyForcibly().waitFor();

    assertThat(Processes.marked(mark)).isEmpty();
  }

  @Test
  void commandOutlivesTheThreadThatStartedIt() throws Exception {
    FutureTask<SandboxedProcess> starting =
        new FutureTask<>(() -> start(writable(), sh("read go; sleep 0.2; touch late")));
    Thread thread = new Thread(starting);
    thread.start();
    thread.join();

    Processes.proceed(starting.get());

    succeeds(starting.get().result());
    assertThat(work.resolve("late")).exists();
  }

  @Test
  void treeAndTempFilesGoWithAKilledJvm() throws Exception {
    Process jvm = TestHost.jvm(Doomed.class, mark).start();
    closeLater(jvm::destroyForcibly);
    Path temp = Path.of(Processes.readLine(jvm));
    Processes.awaitSleepers(mark, 3);

    jvm.destroyForcibly().waitFor();

    eventually("the tree is gone", () -> Processes.marked(mark).isEmpty());
    eventually(temp + " is gone", () -> !Files.exists(temp));
  }

  static final class Doomed {
    private Doomed() {}

    public static void main(String[] args) {
      String script = "mktemp; " + SCATTER + "wait";
      Sandbox.builder().run(sh(script, args[0]).stdout(System.out));
    }
  }

  @Test
  void destroyRunsTheTermHandlerAndLeavesTheStreamsOpen() throws Exception {
    SandboxedProcess process = start(sandbox(), java(Hooked.class));
    Processes.readUntil(process, "ready\n");

    process.destroy();

    assertThat(Processes.readLine(process)).isEqualTo("hook ran");
    assertThat(process.waitFor()).isEqualTo(143);
  }

  static final class Hooked {
    private Hooked() {}

    public static void main(String[] args) throws InterruptedException {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
      System.out.println("ready");
      Thread.sleep(600_000);
    }
  }

  @Test
  void signalReachesTheCommandAndPidNamesIt() throws Exception {
    SandboxedProcess process =
        start(sandbox(), sh("trap 'exit 7' USR1; sleep \"$1\" & wait", mark));
    Processes.awaitSleepers(mark, 1);
    assertThat(Processes.marked(mark)).extracting(ProcessHandle::pid).contains(process.pid());
    assertThat(process.children()).hasSize(1);

    process.signal("USR1");

    assertThat(process.waitFor()).isEqualTo(7);
  }

  @Test
  void timeoutIsAResultAndTheShorterOneHolds() {
    Command sleep = Command.of("sleep", mark);
    Duration brief = Duration.ofMillis(50);

    for (Result result :
        List.of(
            sandbox().timeout(Duration.ofHours(1)).run(sleep.timeout(brief)),
            sandbox().timeout(brief).run(sleep.timeout(Duration.ofHours(1))))) {
      assertThat(result.timedOut()).isTrue();
      assertThat(result.exitCode()).isEqualTo(143);
    }
    assertThat(sandbox().timeout(Duration.ofHours(1)).run("true").timedOut()).isFalse();
  }

  @Test
  void timeoutKillsWhatIgnoresTerm() {
    Command stubborn = sh("trap '' TERM; echo partial; sleep \"$1\"", mark);

    // TERM must come after the trap, and how long that takes depends on the host.
    Duration timeout = Duration.ofMillis(100);
    Result result;
    do {
      timeout = timeout.multipliedBy(2);
      result = sandbox().run(stubborn.timeout(timeout));
    } while (result.stdout().isEmpty() && timeout.compareTo(PATIENCE) < 0);

    assertThat(result.limit()).contains(Limit.TIME);
    assertThat(result.exitCode()).isEqualTo(137);
    assertThat(result.stdout()).isEqualTo("partial\n");
    assertThat(Processes.marked(mark)).isEmpty();
  }

  @Test
  void interruptingRunKillsTheTreeKeepsTheFlagAndThrows() throws Exception {
    FutureTask<Boolean> running =
        new FutureTask<>(
            () -> {
              assertThatThrownBy(() -> sandbox().run(sh(SCATTER + "wait", mark)))
                  .isInstanceOfSatisfying(
                      SandboxException.class,
                      e -> assertThat(e.reason()).isEqualTo(SandboxException.Reason.INTERRUPTED));
              return Thread.currentThread().isInterrupted();
            });
    Thread thread = new Thread(running);
    thread.start();
    Processes.awaitSleepers(mark, 3);

    thread.interrupt();

    assertThat(running.get()).isTrue();
    assertThat(Processes.marked(mark)).isEmpty();
  }
}
