package dev.fence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestReporter;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;

/** {@code forks = shared}. */
@Timeout(180)
class SharedForksTest {
  private static void tryToWrite(String name) {
    assertThatIOException().isThrownBy(() -> Files.createFile(Path.of("target", name)));
  }

  @Sandboxed
  abstract static class TellsItsJvm {
    @Test
    void tells(TestReporter reporter) {
      reporter.publishEntry("pid", System.getProperty("jvm.identity", "first"));
      System.setProperty("jvm.identity", "used");
    }
  }

  static class A extends TellsItsJvm {
    @Test
    void floodsFirst() {
      for (int i = 0; i < 600; i++) {
        tryToWrite("shared-a" + i);
      }
    }
  }

  @Sandboxed(allowDomain = "other.test")
  static class OtherRules extends TellsItsJvm {}

  static class B extends TellsItsJvm {
    @Test
    void floodsAgain() {
      for (int i = 0; i < 600; i++) {
        tryToWrite("shared-b" + i);
      }
    }
  }

  static class C extends TellsItsJvm {
    @Test
    void repeatsAnEarlierAct() {
      tryToWrite("shared-b599");
    }
  }

  @Sandboxed
  static class Crashes {
    @Test
    void halts() {
      Runtime.getRuntime().halt(9);
    }
  }

  static class D extends TellsItsJvm {}

  @Sandboxed
  static class LeavesAHook {
    @Test
    void registers() {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> tryToWrite("shared-hook")));
    }
  }

  @Sandboxed(timeout = "5m")
  static class Timed extends TellsItsJvm {}

  static class AlsoTimed extends Timed {}

  /** Keeps one resource for all classes, as extensions do with a server or an application. */
  static class KeepsAResource implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
      ExtensionContext.Store store = context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL);
      if (store.get("resource") == null) {
        context.publishReportEntry("resource", "opened");
        AutoCloseable resource = () -> Files.createFile(Path.of("target", "shared-close"));
        store.put("resource", resource);
      }
    }
  }

  @ExtendWith(KeepsAResource.class)
  static class Uses extends TellsItsJvm {}

  @Disabled("to lie between the others")
  static class WouldUse extends Uses {}

  static class UsesToo extends Uses {}

  static class UsesAgain extends Uses {}

  private static Launched shared(Class<?>... fixtures) {
    return Launched.run(
        Launched.request(fixtures).configurationParameter("dev.fence.testkit.forks", "shared"));
  }

  private static List<String> jvms(Launched run) {
    return run.events.stream()
        .filter(event -> event.contains("{pid="))
        .map(event -> event.replaceAll(".*\\$(\\w+).*pid=(\\w+).*", "$1 $2"))
        .toList();
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the log of macOS drops lines in a flood")
  void equalRulesShareAJvmWhileBlameAndTheCapStayWithEachClass() {
    Launched run = shared(A.class, OtherRules.class, B.class, C.class, Crashes.class, D.class);

    assertThat(jvms(run))
        .containsExactly("A first", "OtherRules first", "B used", "C used", "D first");
    assertThat(run.failures())
        .containsOnlyKeys("floodsFirst", "floodsAgain", "repeatsAnEarlierAct", "halts");
    assertThat(run.failures().get("floodsAgain"))
        .hasMessageContainingAll("shared-b0", "and 580 more")
        .hasMessageNotContaining("shared-a");
    assertThat(run.failures().get("halts")).hasMessageContaining("exit code 9");
    assertThat(ProcessHandle.current().descendants()).isEmpty();
  }

  @Test
  void aShutdownHookOfASharedJvmFailsTheRunAndNoOtherClass() {
    Launched run = shared(LeavesAHook.class, D.class);

    assertThat(run.failures()).containsOnlyKeys("Fence");
    assertThat(run.failures().get("Fence")).hasMessageContainingAll("shared-hook", "is shared");
  }

  @Test
  void classesInAnyOrderShareTheRootStoreWhoseClosingFailsTheRunAndNoClass(@TempDir Path report) {
    Launched run =
        Launched.run(
            Launched.request(Uses.class, WouldUse.class, UsesToo.class, UsesAgain.class)
                .configurationParameter("dev.fence.testkit.report", report.toString())
                .configurationParameter("dev.fence.testkit.forks", "shared")
                .configurationParameter(
                    ClassOrderer.DEFAULT_ORDER_PROPERTY_NAME, ClassOrderer.Random.class.getName()));

    assertThat(run.passed()).hasSize(3);
    assertThat(run.skipped).containsOnlyKeys("WouldUse");
    assertThat(run.events).filteredOn(event -> event.contains("{resource=opened}")).hasSize(1);
    assertThat(run.failures()).containsOnlyKeys("Fence");
    assertThat(run.failures().get("Fence"))
        .hasMessageContaining("shared-close")
        .hasStackTraceContaining("failed after its last test");
    assertThat(report.resolve("report.json")).content().contains("\"withViolations\": 1");
  }

  @Test
  void aJvmWithABudgetIsNotShared() {
    assertThat(jvms(shared(Timed.class, AlsoTimed.class)))
        .containsExactly("Timed first", "AlsoTimed first");
  }
}
