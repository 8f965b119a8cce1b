package dev.fence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence.testkit.fork.ForkMain;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.opentest4j.AssertionFailedError;

/** The life of the forked JVM. */
@Timeout(180)
class ForkTest {
  @Sandboxed(jvmArgs = {"-Doverridden=by \"jvmArgs\" \\ #\n", "-Xmx64m"})
  static class Unruly {
    @RegisterExtension static final Extension EARLIEST = new Extension() {};

    static {
      System.setProperty("initialised.here", "yes");
    }

    @Test
    void hasTheParentsSettings() {
      assertEquals("set at run time", System.getProperty("inherited"));
      assertEquals("by \"jvmArgs\" \\ #\n", System.getProperty("overridden"));
      assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(64 << 20);
      assertThat(Unruly.class.desiredAssertionStatus()).isTrue();
      assertThat(ForkMain.isThisJvm()).isTrue();
    }

    @Test
    void usesTheRealDescriptors() throws Exception {
      assertEquals(-1, System.in.read());
      assertEquals(0, new ProcessBuilder("cat").inheritIO().start().waitFor());
      try (FileOutputStream out = new FileOutputStream(FileDescriptor.out)) {
        out.write(new byte[] {' ', '\n'});
      }
      System.err.close();
    }

    @Test
    void leavesAThreadAndAChild() throws IOException {
      new ProcessBuilder("sleep", "600").inheritIO().start();
      new Thread(() -> Stream.generate(() -> 0).forEach(n -> LockSupport.park())).start();
    }

    @Test
    void compares() {
      assertEquals(1, 2, "numbers");
    }
  }

  @Test
  void aClassRunsOnlyInTheForkAndLeavesNothing(@TempDir Path temp) {
    String realTemp = System.setProperty("java.io.tmpdir", temp.toString());
    System.setProperty("inherited", "set at run time");
    System.setProperty("overridden", "by the parent");
    Launched run;
    try {
      run = Launched.run(Unruly.class);
    } finally {
      System.setProperty("java.io.tmpdir", realTemp);
      System.clearProperty("inherited");
      System.clearProperty("overridden");
    }

    assertThat(run.failures()).containsOnlyKeys("compares");
    assertThat(run.passed()).hasSize(3);
    AssertionFailedError failure = (AssertionFailedError) run.failures().get("compares");
    assertThat(failure.getExpected().getValue()).isEqualTo(1);
    assertThat(failure.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals("compares"));
    assertThat(System.getProperty("initialised.here")).isNull();
    assertThat(ProcessHandle.current().descendants()).isEmpty();
    assertThat(temp).isEmptyDirectory();
  }

  @Sandboxed
  @TestMethodOrder(MethodOrderer.MethodName.class)
  static class Exits {
    @Test
    void a() {}

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void b(int number) {
      System.out.println("last words");
      System.exit(0);
    }

    @Test
    void c() {}

    @Test
    @Sandboxed(jvmArgs = "-Dfork=second")
    void d() throws Exception {
      new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
      new CountDownLatch(1).await();
    }

    @Test
    @Sandboxed(jvmArgs = "-XX:NoSuchOption")
    void e() {}
  }

  @Test
  void anExitOrCrashFailsTheUnfinishedTestsWithTheLastOutput() {
    Launched run = Launched.run(Exits.class);

    assertThat(run.passed()).containsExactly("a");
    assertThat(run.failures()).containsOnlyKeys("b[1]", "c", "d", "e");
    assertThat(run.failures().get("c")).hasMessageContainingAll("exit code 0", "last words");
    assertThat(run.failures().get("d")).hasMessageContaining("exit code 137");
    assertThat(run.failures().get("e")).hasMessageContainingAll("did not start", "NoSuchOption");
  }

  @Sandboxed(allowWrite = "target/meeting")
  abstract static class Meets {
    @Test
    void meetsTheOtherFork() throws Exception {
      Files.createFile(Path.of("target/meeting", getClass().getSimpleName()));
      awaitFiles(2);
    }
  }

  static class Left extends Meets {}

  static class Right extends Meets {}

  @Isolated
  @Sandboxed
  static class Alone {
    @Test
    void runs() {}
  }

  @Test
  void classesRunSideBySideUnlessTheyTakeALock() throws IOException {
    emptyMeeting();

    Launched run =
        Launched.run(
            ViolationsTest.inParallel(Launched.request(Left.class, Alone.class, Right.class)));

    assertThat(run.failures()).isEmpty();
    assertThat(run.passed()).hasSize(3);
    assertThat(run.events.subList(0, 4)).allMatch(event -> event.contains("Alone"));
  }

  @Test
  void anInterruptKillsTheFork() throws Exception {
    emptyMeeting();
    FutureTask<Launched> task = new FutureTask<>(() -> Launched.run(Left.class));
    Thread launcher = new Thread(task);
    launcher.start();
    awaitFiles(1);

    launcher.interrupt();

    assertThat(task.get().failures().get("meetsTheOtherFork")).hasMessageContaining("Interrupted");
    assertThat(ProcessHandle.current().descendants()).isEmpty();
  }

  private static void emptyMeeting() throws IOException {
    Path meeting = Files.createDirectories(Path.of("target/meeting"));
    for (String name : List.of("Left", "Right")) {
      Files.deleteIfExists(meeting.resolve(name));
    }
  }

  private static void awaitFiles(int count) throws InterruptedException {
    long start = System.nanoTime();
    while (Path.of("target/meeting").toFile().list().length < count) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofMinutes(2));
      Thread.sleep(20);
    }
  }
}
