package dev.fence.testkit.fork;

import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The forked JVM: it asks which tests to run, runs them with Jupiter, and tells what happens. */
public final class ForkMain {
  /** The id of Jupiter's engine. */
  public static final String JUPITER = "junit-jupiter";

  /** Not a system property, which a setting or an inherited option could forge by accident. */
  private static volatile boolean running;

  private ForkMain() {}

  /** Returns whether this JVM is such a fork. */
  public static boolean isThisJvm() {
    return running;
  }

  /** Returns a new Jupiter engine. */
  public static TestEngine jupiter() {
    return ServiceLoader.load(TestEngine.class).stream()
        .filter(engine -> engine.type().getName().startsWith("org.junit.jupiter."))
        .findFirst()
        .orElseThrow(
            () ->
                new JUnitException(
                    "Sandboxed tests need Jupiter's engine. Add org.junit.jupiter:junit-jupiter."))
        .get();
  }

  /** Takes the path of the socket on which the outer JVM listens. */
  public static void main(String[] arguments) throws IOException {
    running = true;
    Parent parent = new Parent(Path.of(arguments[0]));
    Message request = parent.ask(Message.of(Topic.READY));
    request.pairs().forEach(System::setProperty);
    System.setOut(parent.stream(Topic.OUT));
    System.setErr(parent.stream(Topic.ERR));
    try {
      run(request.pairs(), request.texts(), Set.copyOf(request.texts()), parent);
    } catch (Throwable e) {
      parent.tell(Failures.write(Message.of(Topic.BROKEN), e));
    }
    parent.tell(Message.of(Topic.DONE));
    // Threads that the tests left behind must not keep the JVM alive.
    System.exit(0);
  }

  private static void run(
      Map<String, String> parameters, List<String> selectors, Set<String> kept, Parent parent) {
    // The outer launcher has applied its filters, and its listeners write the reports.
    LauncherConfig config =
        LauncherConfig.builder()
            .enableTestEngineAutoRegistration(false)
            .enablePostDiscoveryFilterAutoRegistration(false)
            .enableLauncherDiscoveryListenerAutoRegistration(false)
            .enableTestExecutionListenerAutoRegistration(false)
            .addTestEngines(jupiter())
            .build();
    PostDiscoveryFilter filter =
        test -> FilterResult.includedIf(kept.contains(test.getUniqueId().toString()));
    LauncherDiscoveryRequestBuilder request =
        LauncherDiscoveryRequestBuilder.request()
            .filters(filter)
            .configurationParameters(parameters)
            .configurationParameter("junit.platform.output.capture.stdout", "false")
            .configurationParameter("junit.platform.output.capture.stderr", "false")
            .configurationParameter("junit.platform.stacktrace.pruning.enabled", "false")
            .configurationParameter(
                "junit.platform.reporting.output.dir",
                Path.of(System.getProperty("java.io.tmpdir"), "junit-{uniqueNumber}").toString());
    for (String selector : selectors) {
      request.selectors(
          selector.startsWith("[")
              ? DiscoverySelectors.selectUniqueId(selector)
              : DiscoverySelectors.parse(selector).orElseThrow());
    }
    LauncherFactory.create(config).execute(request.build(), new Reporter(parent));
  }
}
