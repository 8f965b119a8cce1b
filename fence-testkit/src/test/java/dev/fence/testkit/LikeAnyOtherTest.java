package dev.fence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectIteration;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;

import dev.fence.testkit.fork.ForkMain;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.MediaType;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestReporter;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** Plain Jupiter is the oracle: a launcher must hear the same events from a sandboxed run. */
class LikeAnyOtherTest {
  @TempDir Path reports;

  @SuppressWarnings("DoNotCallSuggester")
  static class Everything {
    @Test
    @DisplayName("a name with ünïcode")
    void passes(@TempDir Path folder) throws IOException {
      assertEquals(1, Files.size(Files.writeString(folder.resolve("file"), "x")));
    }

    @Test
    void publishes(TestReporter reporter) {
      System.out.println("to out ü");
      System.err.println("to err");
      reporter.publishEntry("key", "value");
      reporter.publishFile("a.txt", MediaType.TEXT_PLAIN, file -> Files.writeString(file, "text"));
    }

    @Test
    void fails() {
      assertAll("both", () -> assertEquals(1, 2), () -> fail("second"));
    }

    @Test
    void aborts() {
      assumeTrue(false, "not today");
    }

    @Test
    @Disabled("for a reason")
    void disabled() {}

    @Test
    @Timeout(value = 50, unit = TimeUnit.MILLISECONDS)
    void timesOut() throws InterruptedException {
      Thread.sleep(60_000);
    }

    @Test
    void staysInterrupted() {
      Thread.currentThread().interrupt();
      System.out.println("interrupted");
      assertThat(Thread.currentThread().isInterrupted()).isTrue();
    }

    @RepeatedTest(2)
    @Tag("chosen")
    void repeated() {}

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void parameterized(int number) {
      assertThat(number).isOdd();
    }

    @TestFactory
    Stream<DynamicNode> dynamic() {
      return Stream.of(
          dynamicTest("first", URI.create("classpath:/cases.txt?line=3"), () -> {}),
          dynamicContainer("group", List.of(dynamicTest("second", () -> fail("dynamic")))));
    }

    @Nested
    class Inner {
      @Test
      void nested() {}
    }

    @Nested
    class BrokenSetUp {
      @BeforeAll
      static void setUp() {
        throw new IllegalStateException("set-up");
      }

      @Test
      void neverRuns() {}
    }

    @Nested
    @ParameterizedClass
    @ValueSource(strings = {"a", "b"})
    class Template {
      @Parameter String letter;

      @Test
      @Tag("chosen")
      void isA() {
        assertEquals("a", letter);
      }

      @Test
      void other() {}

      @Nested
      class Deeper {
        @RepeatedTest(2)
        void deepest() {}
      }
    }
  }

  @Disabled("all of it")
  static class Off {
    @Test
    void neverRuns() {}
  }

  @Test
  void everyKindOfTestAndOutcome() {
    assertSameEvents(() -> Launched.request(Everything.class, Off.class), 80);
  }

  @Test
  void filtersReachIntoClassTemplates() {
    assertSameEvents(
        () -> Launched.request(Everything.class).filters(TagFilter.includeTags("chosen")), 20);
  }

  @Test
  void singleInvocationsCanBeSelected() {
    String root = "[engine:junit-jupiter]/[class:" + Everything.class.getName() + "]/";
    assertSameEvents(
        () ->
            Launched.request()
                .selectors(
                    selectIteration(selectMethod(Everything.class, "parameterized", "int"), 2),
                    selectUniqueId(
                        root + "[test-template:repeated()]/[test-template-invocation:#1]"),
                    selectMethod(Everything.class, "repeated"),
                    selectUniqueId(root + "[test-factory:dynamic()]/[dynamic-test:#1]")),
        15);
  }

  @Test
  void aRerunByIdRunsOnlyWhatFailed() {
    Launched first = Launched.run(sandboxed(Launched.request(Everything.class)));
    LauncherDiscoveryRequestBuilder rerun = Launched.request();
    first.results.forEach(
        (test, result) -> {
          if (first.failures().containsValue(result.getThrowable().orElse(null))) {
            rerun.selectors(selectUniqueId(test.getUniqueId()));
          }
        });

    Launched second = Launched.run(sandboxed(rerun));

    assertThat(second.failures().keySet()).hasSize(6).isEqualTo(first.failures().keySet());
    assertThat(second.passed()).isEmpty();
  }

  @ParameterizedClass
  @ValueSource(ints = {1, 2})
  static class ThreeWays {
    @Parameter int round;

    @Nested
    @Sandboxed(jvmArgs = "-Dway=one")
    class OnlyInOneFork {
      @Test
      void one() {
        assertEquals("one", System.getProperty("way"));
      }
    }

    @Nested
    @Sandboxed(jvmArgs = "-Dway=two")
    class OnlyInTheOther {
      @Test
      void three() {
        assertEquals("two", System.getProperty("way"));
      }
    }

    @Test
    @Sandboxed(jvmArgs = "-Dway=two")
    void two() {
      assertEquals("two", System.getProperty("way"));
    }

    @Test
    void outside() {
      assertThat(ForkMain.isThisJvm()).isFalse();
    }
  }

  @Test
  void oneClassTemplateCanSpanForksAndThisJvm() {
    Launched run = Launched.run(ThreeWays.class);

    assertThat(run.failures()).isEmpty();
    assertThat(run.passed())
        .containsExactlyInAnyOrder(
            "three[1]",
            "three[2]",
            "one[1]",
            "one[2]",
            "two[1]",
            "two[2]",
            "outside[1]",
            "outside[2]");
  }

  private void assertSameEvents(Supplier<LauncherDiscoveryRequestBuilder> request, int atLeast) {
    Launched plain = Launched.run(capturing(request.get()));
    Launched sandboxed = Launched.run(sandboxed(capturing(request.get())));

    assertThat(plain.events).hasSizeGreaterThanOrEqualTo(atLeast);
    assertThat(sandboxed.events).containsExactlyElementsOf(plain.events);
    assertThat(sandboxed.results.keySet())
        .filteredOn(test -> test.getParentId().isPresent())
        .allMatch(test -> test.getUniqueId().startsWith("[engine:fence]"));
  }

  private LauncherDiscoveryRequestBuilder capturing(LauncherDiscoveryRequestBuilder request) {
    return request
        .configurationParameter("junit.platform.output.capture.stdout", "true")
        .configurationParameter("junit.platform.output.capture.stderr", "true");
  }

  private LauncherDiscoveryRequestBuilder sandboxed(LauncherDiscoveryRequestBuilder request) {
    return request
        .configurationParameter(Launched.POLICY, "default")
        .configurationParameter("junit.platform.reporting.output.dir", reports.toString());
  }
}
