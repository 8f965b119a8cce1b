package dev.fence.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Whatever dies or runs out, and whenever: nothing hangs, survives, or gets past a rule. */
@EnabledOnOs(OS.LINUX)
final class FaultTest extends Conformance {
  /** Leaves a child and an orphan. */
  private static final String TREE = "sleep \"$1\" & (sleep \"$1\" &); ";

  private final String mark = Processes.newMark();
  private final Random random = new Random(1);

  @AfterEach
  void killSurvivors() {
    Processes.marked(mark).forEach(ProcessHandle::destroyForcibly);
  }

  @Test
  void launcherOrCommandKilledAtAnyMomentEndsTheRun() throws Exception {
    ExecutorService starter = Executors.newSingleThreadExecutor();
    closeLater(starter::shutdownNow);
    Sandbox sandbox = closeLater(sandbox().build());
    // A thread's own children: so only what this test started can be hit.
    Path thread = starter.submit(() -> Path.of("/proc/thread-self").toRealPath()).get();
    long start = System.nanoTime();
    succeeds(sandbox.run(sh(TREE, mark)));
    long lifetime = System.nanoTime() - start;
    // The launcher and the command, with bwrap above them if it is used.
    int generations = TestHost.usesBubblewrap() ? 3 : 2;

    for (int round = 0; round < 12 * LoadTest.SCALE; round++) {
      int generation = 1 + round % generations;
      Future<Result> run = starter.submit(() -> sandbox.run(sh(TREE + "exec sleep $1", mark)));
      // Squared, since the early moments differ most from each other.
      LockSupport.parkNanos((long) (lifetime * Math.pow(random.nextDouble(), 2)));
      Optional<ProcessHandle> victim = eldest(thread, generation);
      while (victim.isEmpty() && !run.isDone()) {
        LockSupport.parkNanos(50_000);
        victim = eldest(thread, generation);
      }
      assertThat(victim.orElseThrow().destroyForcibly()).isTrue();

      try {
        Result result = run.get(PATIENCE.toSeconds(), SECONDS);
        assertThat(result.exitCode()).as("generation %d: %s", generation, result).isEqualTo(137);
      } catch (ExecutionException beforeItsStart) {
        assertThat(beforeItsStart).cause().isInstanceOf(SandboxException.class);
      }
      eventually("generation " + generation + " left none", () -> Processes.marked(mark).isEmpty());
      assertThat(thread.resolve("children")).content().isEmpty();
    }
    succeeds(sandbox.run("true"));
  }

  @Test
  void childThatADyingWrapperLeavesWaitingIsKilled() throws Exception {
    Path switched = outside.resolve("switched");
    String real =
        TestHost.usesBubblewrap() ? TestHost.run("/bin/sh", "-c", "command -v bwrap") : "false";
    script(
        outside.resolve("bin/bwrap"),
        "[ ! -e '%s' ] || { /bin/sleep %s & kill -9 $$; }; exec '%s' \"$@\""
            .formatted(switched, mark, real));
    ProcessBuilder jvm = TestHost.jvm(Switching.class, switched).directory(work.toFile());
    jvm.environment().compute("PATH", (name, path) -> outside.resolve("bin") + ":" + path);

    assertThat(TestHost.run(jvm))
        .endsWith(TestHost.usesBubblewrap() ? "its launcher was killed" : "ran");

    eventually("the child is gone", () -> Processes.marked(mark).isEmpty());
  }

  /** Runs a command, creates the file given, and prints what becomes of the next. */
  static final class Switching {
    private Switching() {}

    public static void main(String[] args) throws IOException {
      try (Sandbox sandbox = Sandbox.builder().build()) {
        succeeds(sandbox.run("true"));
        Files.createFile(Path.of(args[0]));
        try {
          succeeds(sandbox.run("true"));
          System.out.println("ran");
        } catch (SandboxException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }

  private static Optional<ProcessHandle> eldest(Path thread, int generation) throws IOException {
    String pid = Files.readString(thread.resolve("children")).split(" ", -1)[0];
    if (pid.isEmpty()) {
      return Optional.empty();
    }
    return generation == 1
        ? ProcessHandle.of(Long.parseLong(pid))
        : eldest(Path.of("/proc", pid, "task", pid), generation - 1);
  }

  @Test
  void jvmKilledAtAnyMomentLeavesNoProcess() throws Exception {
    for (int round = 0; round <= LoadTest.SCALE / 5; round++) {
      Process jvm = TestHost.jvm(Busy.class, mark).start();
      closeLater(jvm::destroyForcibly);
      Processes.readUntil(jvm, "busy\n");
      Thread.sleep(random.nextInt(200));
      List<ProcessHandle> seen = jvm.descendants().toList();

      assertThat(jvm.destroyForcibly().waitFor()).isEqualTo(137);

      assertThat(seen).isNotEmpty();
      eventually("the launchers are gone", () -> seen.stream().noneMatch(FaultTest::runs));
      eventually("the commands are gone", () -> Processes.marked(mark).isEmpty());
    }
  }

  /** The first process of a container may never reap an orphan, which then counts as alive. */
  private static boolean runs(ProcessHandle process) {
    try {
      return process.isAlive()
          && !Files.readString(Path.of("/proc/" + process.pid(), "stat")).contains(") Z ");
    } catch (IOException gone) {
      return false;
    }
  }

  /** Has commands at every stage of their lives. */
  static final class Busy {
    private Busy() {}

    public static void main(String[] args) {
      Sandbox sandbox = Sandbox.builder().build();
      var unused = sandbox.start(sh(TREE + "wait", args[0]));
      for (int i = 0; i < 4; i++) {
        new Thread(
                () -> {
                  while (true) {
                    succeeds(sandbox.run(sh(TREE, args[0])));
                  }
                })
            .start();
      }
      System.out.println("busy");
    }
  }

  @Test
  void exhaustedDescriptorsFailTheCommandAndNothingElse() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(Starved.class, mark).directory(work.toFile());
    jvm.command().addAll(0, List.of("/bin/sh", "-c", "ulimit -n 200 && exec \"$@\"", "sh"));
    file(work.resolve("kept"), "original");

    assertThat(TestHost.run(jvm)).isEqualTo("recovered");

    assertThat(work.resolve("kept")).hasContent("original");
    assertThat(Processes.marked(mark)).isEmpty();
  }

  /** Leaves one more descriptor free each time, so that each step of a launch fails once. */
  static final class Starved {
    private Starved() {}

    public static void main(String[] args) throws Exception {
      Command command = sh(TREE + "echo > kept; echo > free && echo done", args[0]);
      try (Sandbox sandbox = Sandbox.builder().allowWrite(".").denyWrite("kept").build()) {
        assertThat(succeeds(sandbox.run(command))).isEqualTo("done");
        eventually("the classes that waiting needs are loaded", () -> true);
        int before = Footprint.openFiles().size();
        int spare = 0;
        while (!worksWith(spare, sandbox, command)) {
          assertThat(++spare).as("descriptors that a command needs").isLessThan(64);
        }
        assertThat(spare).isPositive();
        eventually("all is closed again", () -> Footprint.openFiles().size() <= before);
        assertThat(ProcessHandle.current().children()).isEmpty();
        assertThat(succeeds(sandbox.run(command))).isEqualTo("done");
      }
      System.out.println("recovered");
    }

    private static boolean worksWith(int spare, Sandbox sandbox, Command command)
        throws IOException {
      List<FileInputStream> held = new ArrayList<>();
      try {
        while (true) {
          held.add(new FileInputStream("/dev/null"));
        }
      } catch (FileNotFoundException exhausted) {
        for (FileInputStream freed : held.subList(0, spare)) {
          freed.close();
        }
      }
      try {
        return sandbox.run(command).stdout().equals("done\n");
      } catch (SandboxException e) {
        if (!String.valueOf(e.getMessage()).contains("Too many open files")) {
          throw new AssertionError("With " + spare + " to spare, the cause is not named", e);
        }
        return false;
      } finally {
        for (FileInputStream each : held) {
          each.close();
        }
      }
    }
  }
}
