package dev.fence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestReporter;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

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
  void aJvmWithABudgetIsNotShared() {
    assertThat(jvms(shared(Timed.class, AlsoTimed.class)))
        .containsExactly("Timed first", "AlsoTimed first");
  }
}
