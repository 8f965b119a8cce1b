package dev.fence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;

import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.EngineDiscoveryRequest;
import org.junit.platform.engine.ExecutionRequest;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
import org.junit.platform.engine.support.descriptor.EngineDescriptor;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Whatever keeps a test from its sandbox, the test neither runs outside nor vanishes. */
class NeverUnconfinedTest {
  private static final String RAN = "ran.in.this.jvm";

  @AfterEach
  void nothingRanHere() {
    assertThat(System.clearProperty(RAN)).isNull();
  }

  static class Bare {
    @Test
    void test() {
      System.setProperty(RAN, "test");
    }
  }

  @Sandboxed
  static class Annotated extends Bare {}

  @Sandboxed
  static class Eager extends Bare {
    @RegisterExtension static final Extension EARLIEST = new Extension() {};

    static {
      System.setProperty(RAN, "initialiser");
    }
  }

  static class Harmless {
    @Test
    void harmless() {}
  }

  @ExtendWith(FenceExtension.class)
  static class Injected {
    @Test
    void injected(Sandbox sandbox) {}
  }

  @Test
  void withNoBackendTestsFailUnlessSkippingIsAskedFor() {
    LauncherDiscoveryRequestBuilder request = Launched.request(Eager.class, Injected.class);

    Launched failing = withForeignBackend(() -> Launched.run(request));
    request.configurationParameter("dev.fence.testkit.skipIfUnsupported", "true");
    Launched skipping = withForeignBackend(() -> Launched.run(request));

    assertThat(failing.failures()).containsOnlyKeys("test", "injected");
    assertThat(failing.failures().get("test"))
        .isInstanceOf(SandboxException.class)
        .hasMessageContainingAll("backend", "skipIfUnsupported");
    assertThat(skipping.failures()).isEmpty();
    assertThat(skipping.passed()).isEmpty();
    assertThat(skipping.skipped.get("Eager")).contains("backend");
  }

  private static Launched withForeignBackend(Supplier<Launched> run) {
    String key = "dev.fence.backend";
    boolean linux = System.getProperty("os.name").startsWith("Linux");
    String before = System.setProperty(key, linux ? "seatbelt" : "landlock");
    try {
      return run.get();
    } finally {
      var unused = before == null ? System.clearProperty(key) : System.setProperty(key, before);
    }
  }

  @Test
  void leavingTheEngineOutFailsOnlyTheSandboxedTests() {
    Launched run =
        Launched.run(
            Launched.request(Eager.class, Harmless.class)
                .filters(EngineFilter.includeEngines("junit-jupiter")));

    assertThat(run.failures().get("test")).hasMessageContaining("Add \"fence\"");
    assertThat(run.passed()).containsExactly("harmless");
  }

  @Test
  void leavingTheEngineOutFailsASuiteEvenAfterADiscoveryThatHadIt() {
    LauncherDiscoveryRequestBuilder request =
        Launched.request(Bare.class).configurationParameter(Launched.POLICY, "default");
    assertThat(LauncherFactory.create().discover(request.build()).containsTests()).isTrue();

    Launched run = Launched.run(request.filters(EngineFilter.excludeEngines("fence")));

    assertThat(run.failures()).containsOnlyKeys("test");
  }

  @Test
  void withNoFilterTheGuardFailsAnAnnotatedTestThoughConditionsAreOff() {
    Launched run =
        Launched.run(
            Launched.request(Annotated.class)
                .filters(EngineFilter.excludeEngines("fence"))
                .configurationParameter("junit.jupiter.conditions.deactivate", "*"),
            LauncherConfig.builder().enablePostDiscoveryFilterAutoRegistration(false));

    assertThat(run.failures().get("Annotated")).hasMessageContaining("post-discovery filters");
  }

  @ParameterizedTest
  @CsvSource({"false, true", "true, false", "false, false"})
  void aSuiteStopsIfTheLauncherLoadsNoFiltersOrListeners(boolean filters, boolean listeners) {
    LauncherConfig.Builder config =
        LauncherConfig.builder()
            .enablePostDiscoveryFilterAutoRegistration(filters)
            .enableLauncherDiscoveryListenerAutoRegistration(listeners);
    LauncherDiscoveryRequestBuilder request =
        Launched.request(Bare.class).configurationParameter(Launched.POLICY, "default");

    assertThatThrownBy(() -> Launched.run(request, config))
        .hasStackTraceContaining("never run unconfined");
  }

  @ParameterizedTest
  @CsvSource({
    "polcy, default, Unknown configuration parameter dev.fence.testkit.polcy",
    "policy, ' ', is empty",
    "skipIfUnsupported, yes, give true or false"
  })
  void aMalformedSettingStopsTheRun(String key, String value, String message) {
    LauncherDiscoveryRequestBuilder request =
        Launched.request(Bare.class).configurationParameter("dev.fence.testkit." + key, value);

    assertThatThrownBy(() -> Launched.run(request)).hasStackTraceContaining(message);
  }

  static class Malformed {
    @Test
    @Sandboxed(template = "no-such-template")
    void template() {}

    @Test
    @Sandboxed(policy = "absent.json")
    void policy() {}

    @Test
    @Sandboxed(allowLocalPort = 70000)
    void port() {}
  }

  static class Misplaced extends Bare {
    @BeforeEach
    @Sandboxed
    void setUp() {}
  }

  @Test
  void aMalformedAnnotationFailsItsTestsAndIsNeverSkipped() {
    Launched run =
        Launched.run(
            Launched.request(Malformed.class, Misplaced.class)
                .configurationParameter("dev.fence.testkit.skipIfUnsupported", "true"));

    assertThat(run.failures().get("template")).hasMessageContaining("no-such-template");
    assertThat(run.failures().get("policy")).hasMessageContaining("absent.json");
    assertThat(run.failures().get("port")).hasMessageContaining("70000");
    assertThat(run.failures().get("test")).hasMessageContaining("Move it to the class");
  }

  @Test
  void aStaleIdIsReported() {
    LauncherDiscoveryRequestBuilder request =
        Launched.request().selectors(selectUniqueId("[engine:fence]/[class:java.lang.String]"));

    assertThat(Launched.run(request).failures().get("Fence"))
        .hasMessageContaining("could not be resolved");
  }

  @Test
  void aSuitesPolicyLeavesOutOnlyTheListedClasses() {
    Launched run =
        withForeignBackend(
            () ->
                Launched.run(
                    Launched.request(Bare.class, Harmless.class)
                        .configurationParameter(Launched.POLICY, "default")
                        .configurationParameter(
                            "dev.fence.testkit.unconfined", "x.Y, *$Harmless")));

    assertThat(run.passed()).containsExactly("harmless");
    assertThat(run.failures()).containsOnlyKeys("test");
  }

  @Test
  void aSuitesPolicyRefusesOtherEnginesUntilTheyAreListed() {
    LauncherDiscoveryRequestBuilder request =
        Launched.request().configurationParameter(Launched.POLICY, "default");
    LauncherConfig config = LauncherConfig.builder().addTestEngines(new OtherEngine()).build();

    assertThatThrownBy(() -> LauncherFactory.create(config).discover(request.build()))
        .hasMessageContaining("engine:other");
    request.configurationParameter("dev.fence.testkit.unconfined", "engine:other");
    assertThat(LauncherFactory.create(config).discover(request.build()).containsTests()).isTrue();
  }

  private static final class OtherEngine implements TestEngine {
    @Override
    public String getId() {
      return "other";
    }

    @Override
    public TestDescriptor discover(EngineDiscoveryRequest request, UniqueId id) {
      EngineDescriptor root = new EngineDescriptor(id, "Other");
      root.addChild(
          new AbstractTestDescriptor(id.append("test", "one"), "one") {
            @Override
            public Type getType() {
              return Type.TEST;
            }
          });
      return root;
    }

    @Override
    public void execute(ExecutionRequest request) {
      System.setProperty(RAN, "other engine");
    }
  }
}
