package dev.fence.testkit.fork;

import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import dev.fence.testkit.wire.Selectors;
import java.io.IOException;
import java.nio.file.Path;
import java.security.Security;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.LauncherSession;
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
    // A cached refusal would hide the next test's attempt to reach the same host.
    Security.setProperty("networkaddress.cache.negative.ttl", "0");
    Message request = parent.ask(Message.of(Topic.READY));
    LauncherSession session = null;
    for (; request.topic() == Topic.REQUEST; request = parent.ask(Message.of(Topic.DONE))) {
      request.pairs().forEach(System::setProperty);
      System.setOut(parent.stream(Topic.OUT));
      System.setErr(parent.stream(Topic.ERR));
      try {
        session = session != null ? session : openSession();
        session
            .getLauncher()
            .execute(
                discovery(request.pairs(), request.texts(), Set.copyOf(request.texts())),
                new Reporter(parent));
      } catch (Throwable e) {
        parent.tell(Failures.write(Message.of(Topic.BROKEN), e));
      }
    }
    int code = 0;
    try (LauncherSession last = session) {
      // Closing it calls the session's listeners.
    } catch (Throwable e) {
      e.printStackTrace();
      code = 1;
    }
    // Threads that the tests left behind must not keep the JVM alive.
    System.exit(code);
  }

  private static LauncherSession openSession() {
    // The outer launcher has applied its filters, and its listeners write the reports.
    LauncherConfig config =
        LauncherConfig.builder()
            .enableTestEngineAutoRegistration(false)
            .enablePostDiscoveryFilterAutoRegistration(false)
            .enableLauncherDiscoveryListenerAutoRegistration(false)
            .enableTestExecutionListenerAutoRegistration(false)
            .addTestEngines(jupiter())
            .build();
    return LauncherFactory.openSession(config);
  }

  private static LauncherDiscoveryRequest discovery(
      Map<String, String> parameters, List<String> selectors, Set<String> kept) {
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
    return request.selectors(selectors.stream().map(Selectors::parse).toList()).build();
  }
}
