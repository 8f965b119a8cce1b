package dev.fence.testkit.fork;

import dev.fence.testkit.wire.ClassTests;
import dev.fence.testkit.wire.Failures;
import dev.fence.testkit.wire.Message;
import dev.fence.testkit.wire.Message.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.security.Security;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;
import org.junit.platform.commons.JUnitException;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherFactory;

/** The forked JVM: it asks which tests to run, runs them with Jupiter, and tells what happens. */
public final class ForkMain {
  /** The id of Jupiter's engine. */
  public static final String JUPITER = "junit-jupiter";

  /** Not a system property, which a setting or an inherited option could forge by accident. */
  private static volatile boolean running;

  private final Parent parent;
  private @Nullable LauncherSession session;
  private int classesLeft;
  private boolean dismissed;

  private ForkMain(Parent parent) {
    this.parent = parent;
  }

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
    new ForkMain(parent).serve();
  }

  private void serve() {
    Message request = parent.ask(Message.of(Topic.READY));
    while (request.topic() == Topic.REQUEST) {
      request.pairs().forEach(System::setProperty);
      Map<String, String> parameters = request.pairs();
      List<ClassTests> classes = new ArrayList<>();
      for (int count = request.number(); count > 0; count--) {
        classes.add(ClassTests.from(parent.listen()));
      }
      System.setOut(parent.stream(Topic.OUT));
      System.setErr(parent.stream(Topic.ERR));
      try {
        run(parameters, classes);
      } catch (Throwable e) {
        parent.tell(Failures.write(Message.of(Topic.BROKEN), e));
      }
      if (dismissed) {
        break;
      }
      request = parent.ask(Message.of(Topic.DONE).flag(false));
    }
    exit();
  }

  /** Classes that run in one plan share what extensions keep in Jupiter's root store. */
  private void run(Map<String, String> parameters, List<ClassTests> classes) {
    session = session != null ? session : openSession();
    Launcher launcher = session.getLauncher();
    Optional<TestPlan> together =
        classes.size() > 1
            ? ClassDiscovery.together(launcher, parameters, classes)
            : Optional.empty();
    if (together.isPresent()) {
      classesLeft = classes.size();
      launcher.execute(together.get(), new Reporter(parent, this::awaitNextClass));
    } else {
      launcher.execute(
          ClassDiscovery.request(parameters, classes.subList(0, 1)),
          new Reporter(parent, () -> {}));
    }
  }

  private void awaitNextClass() {
    classesLeft--;
    dismissed = parent.ask(Message.of(Topic.DONE).flag(true)).topic() == Topic.END;
    if (dismissed && classesLeft > 0) {
      // JUnit 5 has no way to leave a plan without initialising the classes that remain.
      exit();
    }
  }

  private void exit() {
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
}
