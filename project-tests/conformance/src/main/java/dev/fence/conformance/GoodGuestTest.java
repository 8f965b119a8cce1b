package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What the library does to the JVM that uses it. Each test needs a JVM that nothing else uses. */
@EnabledOnOs(OS.LINUX)
final class GoodGuestTest extends Conformance {
  @Test
  void twoHundredRoundsOfStartAndKillLeaveNothing() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(Rounds.class, Processes.newMark(), outside);
    jvm.command().add(1, "-Djava.io.tmpdir=" + work);
    jvm.environment().put("TMPDIR", work.toString());
    jvm.environment().put("HOME", work.toString());

    assertThat(TestHost.run(jvm)).as("all that the JVM printed").isEqualTo("clean");
    assertThat(work).isEmptyDirectory();
  }

  static final class Rounds {
    private Rounds() {}

    public static void main(String[] args) throws Exception {
      Set<Thread> threads = Thread.getAllStackTraces().keySet();
      Map<Object, Object> properties = Map.copyOf(System.getProperties());
      rounds(1, args[0]);
      List<String> descriptors = Footprint.openFiles();

      rounds(200, args[0]);

      assertThat(Processes.marked(args[0])).isEmpty();
      eventually("no child is left", () -> ProcessHandle.current().children().findAny().isEmpty());
      eventually("our threads have ended", () -> threadsBeside(threads).isEmpty());
      assertThat(Footprint.openFiles()).hasSizeLessThanOrEqualTo(descriptors.size());
      assertThat(System.getProperties().keySet())
          .filteredOn(name -> !properties.containsKey(name))
          .as("new properties, apart from those that the JDK and JNA set as they load")
          .isSubsetOf(
              "user.timezone", "jna.loaded", "jna.platform.library.path", "jnidispatch.path");
      file(Path.of(args[1], "the JVM itself is not confined"), "");
      System.out.println("clean");
    }

    private static void rounds(int count, String mark) throws InterruptedException {
      try (Sandbox sandbox = Sandbox.builder().build()) {
        for (int i = 0; i < count; i++) {
          sandbox.start(sh("touch \"$TMPDIR/x\"; sleep \"$1\"", mark)).destroyForcibly().waitFor();
        }
      }
    }

    private static List<Thread> threadsBeside(Set<Thread> before) {
      return Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> !before.contains(thread))
          .filter(thread -> !thread.getName().matches("process reaper.*|JNA Cleaner|Cleaner-\\d+"))
          .toList();
    }
  }

  @Test
  void aCopyInALoaderOfItsOwnWorksAndKeepsOnlyTheLauncherOpen() throws Exception {
    assertThat(TestHost.run(TestHost.jvm(Reloads.class))).endsWith("clean");
  }

  /** The loaders go when JNA's cleaner has idled for half a minute, which is too long to await. */
  static final class Reloads {
    private Reloads() {}

    public static void main(String[] args) throws Exception {
      runInNewLoader();
      int before = descriptorsBesideLaunchers();
      runInNewLoader();
      eventually("no descriptor is added", () -> descriptorsBesideLaunchers() <= before);
      System.out.println("clean");
    }

    private static int descriptorsBesideLaunchers() throws Exception {
      return Footprint.openFiles().stream().filter(f -> !f.contains("launcher")).toList().size();
    }

    private static void runInNewLoader() throws Exception {
      List<URL> path = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(":", -1)) {
        path.add(Path.of(entry).toUri().toURL());
      }
      try (URLClassLoader loader =
          new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
        Object builder = loader.loadClass("dev.fence.Sandbox").getMethod("builder").invoke(null);
        Object argv = new String[] {"true"};
        assertThat(builder.getClass().getMethod("run", String[].class).invoke(builder, argv))
            .hasToString("exit code 0");
      }
    }
  }

  @Test
  void runningCommandDoesNotKeepTheJvmAlive() throws Exception {
    String mark = Processes.newMark();

    assertThat(TestHost.run(TestHost.jvm(Forgetful.class, mark))).isEmpty();

    eventually("the command is gone", () -> Processes.marked(mark).isEmpty());
  }

  static final class Forgetful {
    private Forgetful() {}

    public static void main(String[] args) {
      var unused = Sandbox.builder().build().start(Command.of("sleep", args[0]));
    }
  }
}
