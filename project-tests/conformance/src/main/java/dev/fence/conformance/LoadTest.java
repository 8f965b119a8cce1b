package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Much work leaves the host JVM as it was. Each test measures a JVM that nothing else uses. */
@EnabledOnOs(OS.LINUX)
final class LoadTest extends Conformance {
  /** Multiplies the work. {@code scripts/load} sets it to 100. */
  static final int SCALE = Integer.getInteger("dev.fence.conformance.load", 1);

  private void measure(Class<?> main) throws Exception {
    ProcessBuilder jvm = TestHost.jvm(main).directory(work.toFile());
    jvm.command().addAll(1, Footprint.JVM_OPTIONS);
    String figures = TestHost.run(jvm);
    assertThat(figures).contains("after:");
    assertThat(work).isEmptyDirectory();
    if (SCALE > 1) {
      System.out.println(figures);
    }
  }

  @Test
  void commandsInARowAndAtOnceLeaveNothing() throws Exception {
    measure(Commands.class);
  }

  static final class Commands {
    private static final int IN_A_ROW = 100 * SCALE;
    private static final int AT_ONCE = Math.min(100, 10 * SCALE);

    /** Has input, output, a temp file, a violation and an exit code, all of its own. */
    private static final String SCRIPT =
        "read n; echo > \"$TMPDIR/load-$n\"; echo \"$TMPDIR\"; echo > refused-$n; exit $((n % 100))";

    private Commands() {}

    public static void main(String[] args) throws Exception {
      // A hidden folder has the host followed, up to the moment at which a command ends.
      Path hidden = folder(Path.of("hidden").toAbsolutePath());
      try (Sandbox sandbox = Sandbox.builder().denyRead(hidden).build()) {
        atOnce(sandbox);
        inARow(sandbox, IN_A_ROW / 10);
        Footprint before = Footprint.now();

        inARow(sandbox, IN_A_ROW);
        atOnce(sandbox);

        System.out.println(IN_A_ROW + " commands in a row, then " + AT_ONCE + " at once");
        before.assertRegained();
        assertThat(ProcessHandle.current().children()).isEmpty();
      }
      Files.delete(hidden);
    }

    private static void inARow(Sandbox sandbox, int count) {
      for (int n = 0; n < count; n++) {
        Result result = sandbox.run(sh(SCRIPT).stdin(n + "\n"));
        check(n, result, result.stdout().strip());
      }
    }

    private static void atOnce(Sandbox sandbox) throws Exception {
      CyclicBarrier allRunning = new CyclicBarrier(AT_ONCE);
      ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, Commands::daemon);
      List<Callable<Boolean>> commands = new ArrayList<>();
      for (int i = 0; i < AT_ONCE; i++) {
        int n = i;
        commands.add(
            () -> {
              SandboxedProcess process = sandbox.start(sh(SCRIPT));
              allRunning.await(PATIENCE.toSeconds(), TimeUnit.SECONDS);
              Processes.type(process, n + "\n");
              String temp = Processes.readLine(process);
              check(n, process.result(), temp);
              return true;
            });
      }
      for (Future<Boolean> command : threads.invokeAll(commands)) {
        assertThat(command.get()).isTrue();
      }
      threads.shutdown();
    }

    private static Thread daemon(Runnable task) {
      Thread thread = new Thread(task, "load-worker");
      thread.setDaemon(true);
      return thread;
    }

    private static void check(int n, Result result, String tempFolder) {
      assertThat(result.exitCode()).as(describe(result)).isEqualTo(n % 100);
      assertThat(serious(result)).singleElement().matches(v -> v.target().endsWith("-" + n));
      Path temp = Path.of(tempFolder);
      assertThat(temp.endsWith("tmp") ? temp.resolve("load-" + n) : temp).doesNotExist();
    }
  }

  @Test
  void longSessionAndManySessionsLeaveNothing() throws Exception {
    measure(Sessions.class);
  }

  static final class Sessions {
    private static final int IN_A_ROW = 100 * SCALE;
    private static final int AT_ONCE = Math.min(50, 5 * SCALE);

    private Sessions() {}

    public static void main(String[] args) throws Exception {
      try (Sandbox sandbox = Sandbox.builder().build()) {
        atOnce(sandbox);
        try (Session session = sandbox.openSession()) {
          inARow(session, IN_A_ROW / 10);
          Footprint before = Footprint.now();

          inARow(session, IN_A_ROW);
          atOnce(sandbox);

          System.out.println(
              IN_A_ROW + " commands in one session, then " + AT_ONCE + " sessions at once");
          before.assertRegained();
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
      }
    }

    /** Each has a temp file, a violation and a job, and every tenth comes by the command line. */
    private static void inARow(Session session, int count) throws Exception {
      for (int n = 0; n < count; n++) {
        Command command = sh("echo $1 > $TMPDIR/n; true 2>&- > refused; true & cat $TMPDIR/n", n);
        String printed =
            n % 10 == 0
                ? TestHost.run(session.wrap(new ProcessBuilder(command.argv())))
                : succeeds(session.run(command));
        assertThat(printed).endsWith("" + n);
      }
    }

    private static void atOnce(Sandbox sandbox) {
      List<Session> sessions = Stream.generate(sandbox::openSession).limit(AT_ONCE).toList();
      sessions.forEach(
          s -> succeeds(s.run(sh("sleep 600 & echo $1 > $TMPDIR/own", sessions.indexOf(s)))));
      sessions.forEach(
          s ->
              assertThat(succeeds(s.run(sh("cat $TMPDIR/own"))))
                  .isEqualTo("" + sessions.indexOf(s)));
      sessions.forEach(Session::close);
    }
  }

  @Test
  void floodOfViolationsIsCountedInBoundedMemory() throws Exception {
    measure(Flood.class);
  }

  static final class Flood {
    private static final String PROGRAM =
        """
        import os, sys
        refused = 0
        for i in range(int(sys.argv[1])):
            try: os.mkdir(str(i) if i % 2 else 'same')
            except OSError: refused += 1
        print(refused)
        """;

    private Flood() {}

    public static void main(String[] args) throws Exception {
      int count = 10_000 * SCALE;
      try (Sandbox sandbox = Sandbox.builder().build()) {
        flood(sandbox, 3000);
        Footprint before = Footprint.now();

        flood(sandbox, count);

        System.out.println(count + " violations from one command");
        before.assertRegained();
      }
    }

    private static void flood(Sandbox sandbox, int count) {
      Result result = sandbox.run(python(PROGRAM, count));
      assertThat(succeeds(result)).isEqualTo("" + count);
      assertThat(result.violationsTruncated()).isTrue();
      Violation same = reported(result, Violation.Kind.WRITE, Path.of("same").toAbsolutePath());
      assertThat(same.count()).isEqualTo(count / 2);
    }
  }
}
