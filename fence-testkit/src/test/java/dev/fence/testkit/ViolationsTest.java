package dev.fence.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** The rules hold, add up, and fail the test that broke them. */
class ViolationsTest {
  /** Annotations take constants, so the decoys are in the build folder. */
  private static final String DECOYS = "target/testkit";

  private static final Path OUTSIDE = Path.of(DECOYS, "outside.txt").toAbsolutePath();

  @BeforeEach
  void makeDecoys() throws IOException {
    for (String name : new String[] {"by-class", "by-method", "by-composed", "by-policy", "hid"}) {
      Files.createDirectories(Path.of(DECOYS, name));
    }
    Files.writeString(Path.of(DECOYS, "hid", "secret"), "secret");
    Files.writeString(Path.of(DECOYS, "hid", "open"), "open");
  }

  @AfterEach
  void removeDecoys() throws IOException {
    try (Stream<Path> tree = Files.walk(Path.of(DECOYS))) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }

  static void writeOutsideQuietly() {
    assertThatIOException().isThrownBy(() -> Files.writeString(OUTSIDE, "x"));
  }

  static void write(String folder) throws IOException {
    Files.writeString(Path.of(DECOYS, folder, "file"), "x");
  }

  @Sandboxed(denyRead = DECOYS + "/hid", denyCommand = "touch forbidden")
  static class Offenders {
    @Test
    void innocent() throws Exception {
      Files.delete(Files.createTempFile("innocent", ""));
      assertThat(new ProcessBuilder("true").start().waitFor()).isZero();
    }

    @RepeatedTest(2)
    void swallows() {
      writeOutsideQuietly();
    }

    @Test
    void throwsIt() throws IOException {
      Files.writeString(OUTSIDE, "x");
    }

    @Test
    void hidesBehindAnAssumption() {
      writeOutsideQuietly();
      abort();
    }

    @Test
    void usesAChild() throws Exception {
      new ProcessBuilder("touch", OUTSIDE.toString()).start().waitFor();
    }

    @Test
    void reads() {
      assertThatIOException().isThrownBy(() -> Files.readString(Path.of(DECOYS, "hid", "secret")));
    }

    @Test
    void runs() throws Exception {
      new ProcessBuilder("sh", "-c", "touch forbidden").start().waitFor();
    }
  }

  @Test
  void aViolationFailsItsOwnTestEvenWhereTestsMayRunInParallel() {
    Launched run = Launched.run(inParallel(Launched.request(Offenders.class)));

    Map<String, Throwable> failures = run.failures();
    assertThat(run.passed()).containsExactly("innocent");
    assertThat(failures).hasSize(7);
    assertThat(
            Stream.of(
                "swallows[1]", "swallows[2]", "throwsIt", "hidesBehindAnAssumption", "usesAChild"))
        .allSatisfy(
            name ->
                assertThat(failures.get(name))
                    .isInstanceOf(AssertionError.class)
                    .hasMessageContaining("@Sandboxed(allowWrite = \"" + OUTSIDE + "\")"));
    assertThat(failures.get("throwsIt")).hasCauseInstanceOf(IOException.class);
    assertThat(failures.get("reads")).hasMessageContainingAll("allowRead", "secret").hasNoCause();
    // On macOS it may be only the write that is refused.
    assertThat(failures.get("runs"))
        .hasMessageContaining(OS.LINUX.isCurrentOs() ? "touch forbidden" : "forbidden");
    assertThat(OUTSIDE).doesNotExist();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @Sandboxed(allowWrite = DECOYS + "/by-composed")
  @interface Composed {}

  @Sandboxed(denyRead = DECOYS + "/hid", allowWrite = DECOYS + "/by-class")
  abstract static class Base {
    @Test
    @Sandboxed(allowWrite = DECOYS + "/by-method", allowRead = DECOYS + "/hid/open")
    abstract void hasEveryGrant() throws IOException;
  }

  @Composed
  @Sandboxed(policy = "grant.json")
  static class Heir extends Base {
    @Test
    @Override
    void hasEveryGrant() throws IOException {
      for (String folder : new String[] {"by-class", "by-method", "by-composed", "by-policy"}) {
        write(folder);
      }
      assertThat(Files.readString(Path.of(DECOYS, "hid", "open"))).isEqualTo("open");
    }

    @Nested
    class Inner {
      @Test
      void lacksTheMethodsGrant() throws IOException {
        write("by-class");
        write("by-method");
      }
    }
  }

  @Test
  void rulesAddUpAlongEveryKindOfInheritance() {
    Launched run = Launched.run(Heir.class);

    assertThat(run.failures()).containsOnlyKeys("lacksTheMethodsGrant");
    assertThat(run.failures().get("lacksTheMethodsGrant"))
        .hasMessageContaining("by-method")
        .hasMessageNotContaining("by-class");
    assertThat(run.passed()).containsExactly("hasEveryGrant");
    assertThat(Path.of(DECOYS, "by-policy", "file")).hasContent("x");
  }

  @Sandboxed(failOnViolation = false)
  static class Tolerant {
    @Test
    void isStillRefused() {
      writeOutsideQuietly();
    }
  }

  @Test
  void aToleratedViolationIsRefusedAndPublished() {
    Launched run = Launched.run(Tolerant.class);

    assertThat(run.failures()).isEmpty();
    assertThat(run.events)
        .anyMatch(e -> e.contains("fence.violation") && e.contains("outside.txt"));
    assertThat(OUTSIDE).doesNotExist();
  }

  @Sandboxed
  static class InAHook {
    @Test
    void passes() {
      Runtime.getRuntime().addShutdownHook(new Thread(ViolationsTest::writeOutsideQuietly));
    }
  }

  @Sandboxed
  static class InAnInitialiser {
    static {
      writeOutsideQuietly();
    }

    @Test
    void passes() {}
  }

  @Test
  void aViolationOutsideAnyTestFailsTheClass() {
    Launched run = Launched.run(inParallel(Launched.request(InAHook.class, InAnInitialiser.class)));

    assertThat(run.failures()).containsOnlyKeys("InAHook", "InAnInitialiser");
    assertThat(run.failures().values()).allMatch(e -> e.getMessage().contains("outside.txt"));
    assertThat(OUTSIDE).doesNotExist();
  }

  @Sandboxed
  @Execution(ExecutionMode.CONCURRENT)
  static class Together {
    private static final CyclicBarrier BOTH = new CyclicBarrier(2);

    @Test
    void offender() throws Exception {
      BOTH.await(60, TimeUnit.SECONDS);
      writeOutsideQuietly();
      BOTH.await(60, TimeUnit.SECONDS);
      Thread.sleep(200);
    }

    @Test
    void endsFirst() throws Exception {
      BOTH.await(60, TimeUnit.SECONDS);
      BOTH.await(60, TimeUnit.SECONDS);
    }
  }

  @Test
  void aConcurrentSiblingCannotTakeTheBlameAlone() {
    Launched run = Launched.run(inParallel(Launched.request(Together.class)));

    assertThat(run.failures()).containsOnlyKeys("offender", "endsFirst");
    assertThat(run.failures().get("offender"))
        .hasMessageContainingAll("outside.txt", "at the same time")
        .hasNoCause();
  }

  /** It has no annotation of its own. */
  static class Online {
    @Test
    void looksUp() {
      assertThatIOException().isThrownBy(() -> InetAddress.getAllByName("tracker.example"));
    }

    @Test
    void connects() {
      assertThatIOException().isThrownBy(() -> connect(InetAddress.getLoopbackAddress()));
    }

    @Test
    @Sandboxed(allowDomain = "127.0.0.1")
    void isAnException() throws IOException {
      connect(InetAddress.getLoopbackAddress());
    }

    private static void connect(InetAddress address) throws IOException {
      new Socket(address, Integer.getInteger("decoy.port")).close();
    }
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "macOS logs no host of a direct attempt")
  void oneSettingTakesASuiteOfflineAndAnAnnotationGrantsAnException(@TempDir Path folder)
      throws IOException {
    Path policy = Files.writeString(folder.resolve("suite.json"), "{}", UTF_8);
    try (ServerSocket decoy = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      System.setProperty("decoy.port", Integer.toString(decoy.getLocalPort()));

      Launched run =
          Launched.run(
              Launched.request(Online.class)
                  .configurationParameter(Launched.POLICY, policy.toString()));

      assertThat(run.failures()).containsOnlyKeys("looksUp", "connects");
      assertThat(run.failures().get("looksUp"))
          .hasMessageContaining("@Sandboxed(allowDomain = \"tracker.example\")")
          .hasNoCause();
      assertThat(run.failures().get("connects"))
          .hasMessageContaining("@Sandboxed(allowLocalPort = " + decoy.getLocalPort() + ")")
          .hasNoCause();
      assertThat(run.passed()).containsExactly("isAnException");
    } finally {
      System.clearProperty("decoy.port");
    }
  }

  @Sandboxed
  static class Blinkered {
    @Test
    void works(@TempDir Path folder) throws IOException {
      assertThat(Files.writeString(folder.resolve("file"), "x")).hasContent("x");
    }

    @Test
    void seesNoMore() throws IOException {
      Files.readString(Path.of(DECOYS, "hid", "open"));
    }
  }

  @Test
  @EnabledOnOs(
      value = OS.LINUX,
      disabledReason = "on macOS a JVM must be able to read its directory")
  void aPolicyThatHidesTheClassPathAndTempFolderStillRunsTests(@TempDir Path folder)
      throws IOException {
    Path policy =
        Files.writeString(
            folder.resolve("suite.json"),
            """
            { "filesystem": { "defaultDenyRead": true, "denyRead": ["~", "/tmp"] } }
            """);

    Launched run =
        Launched.run(
            Launched.request(Blinkered.class)
                .configurationParameter(Launched.POLICY, policy.toString()));

    assertThat(run.failures()).containsOnlyKeys("seesNoMore");
    assertThat(run.passed()).containsExactly("works");
  }

  static LauncherDiscoveryRequestBuilder inParallel(LauncherDiscoveryRequestBuilder request) {
    String prefix = "junit.jupiter.execution.parallel.";
    return request
        .configurationParameter(prefix + "enabled", "true")
        .configurationParameter(prefix + "mode.default", "concurrent")
        .configurationParameter(prefix + "config.strategy", "fixed")
        .configurationParameter(prefix + "config.fixed.parallelism", "4");
  }
}
