package dev.fence.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Whole suites with {@code forks = shared}, against the same suites unconfined. */
final class SharedForks {
  private static final int SMALL_CLASSES = 100;
  private static final int SPRING_CLASSES = 10;
  private static final String BUILT = "context built";

  private static final String SMALL =
      """
      package small;
      import static org.junit.jupiter.api.Assertions.assertEquals;
      import org.junit.jupiter.api.Test;
      class Case%dTest {
        @Test void adds() { assertEquals(4, 2 + 2); }
        @Test void joins() { assertEquals("a,b", String.join(",", "a", "b")); }
        @Test void parses() { assertEquals(7, Integer.parseInt("7")); }
      }
      """;

  private static final String SPRING =
      """
      package spring;
      import org.junit.jupiter.api.*;
      import org.springframework.beans.factory.annotation.Autowired;
      @org.springframework.test.context.junit.jupiter.SpringJUnitConfig(Shop.class)
      class Case%dTest {
        @Autowired StringBuilder cart;
        @Test void isWired() { Assertions.assertNotNull(cart); }
      }
      """;

  private static final String SHOP =
      """
      package spring;
      import org.springframework.context.annotation.*;
      @Configuration
      class Shop {
        @Bean StringBuilder cart() { System.out.println("%s"); return new StringBuilder(); }
      }
      """;

  /** What a build tool's test JVM does. */
  private static final String BUILD =
      """
      import org.junit.platform.engine.discovery.DiscoverySelectors;
      import org.junit.platform.launcher.core.*;
      class Build {
        public static void main(String[] args) {
          var results = new org.junit.platform.launcher.listeners.SummaryGeneratingListener();
          var selector = DiscoverySelectors.selectPackage(args[0]);
          var request = LauncherDiscoveryRequestBuilder.request().selectors(selector).build();
          LauncherFactory.create().execute(request, results);
          System.out.println("passed " + results.getSummary().getTestsSucceededCount());
        }
      }
      """;

  private final Path folder;
  private final String classPath;
  private final String withKit;

  private SharedForks(Path folder, Path libraries) throws IOException {
    this.folder = folder;
    try (Stream<Path> jars = Files.list(libraries.resolve("plain"))) {
      classPath =
          Stream.concat(Stream.of(folder), jars.sorted()).map(Path::toString).collect(joining(":"));
    }
    withKit =
        String.join(
            ":",
            classPath,
            libraries + "/fence-testkit.jar",
            System.getProperty("java.class.path"));
  }

  /**
   * Takes a scratch folder and the repository. It runs {@code scripts/suite-libraries}, unless that
   * has filled the scratch folder's {@code suite-libraries} already, for a user who cannot build.
   */
  public static void main(String[] args) throws Exception {
    Path libraries = Path.of(args[0], "suite-libraries").toAbsolutePath();
    if (!Files.exists(libraries)) {
      new ProcessBuilder(args[1] + "/scripts/suite-libraries", "" + libraries)
          .inheritIO()
          .start()
          .waitFor();
    }
    SharedForks suites =
        new SharedForks(
            Files.createTempDirectory(Path.of(args[0]), "suites").toAbsolutePath(), libraries);
    suites.compile();
    InterleavedTimer timer =
        new InterleavedTimer()
            .add("shared", () -> suites.run("small", 3 * SMALL_CLASSES, true))
            .add("unconfined", () -> suites.run("small", 3 * SMALL_CLASSES, false))
            .add("two JVMs", suites::reportAndRun)
            .run(1, 9);
    double target = 1.15 + 1000 / timer.medianMillis("unconfined");
    timer.print(
        SMALL_CLASSES + " small test classes, `forks = shared`",
        "shared",
        "unconfined",
        String.format(Locale.ROOT, "%.2f (1.15 and one second)", target));
    timer.print("a dry run and then the same suite, with no sandbox", "two JVMs", "unconfined", "");
    long confined = suites.contextsBuilt(true);
    long plain = suites.contextsBuilt(false);
    System.out.printf(
        Locale.ROOT,
        "| Spring contexts built for %d classes, `forks = shared` | %d | unconfined, %d | %.2f | 1 |%n",
        SPRING_CLASSES,
        confined,
        plain,
        (double) confined / plain);
  }

  private void compile() throws IOException {
    List<String> options =
        new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", classPath, "-d", "" + folder));
    for (int i = 0; i < SMALL_CLASSES; i++) {
      options.add(source("Small" + i, SMALL.formatted(i)));
    }
    for (int i = 0; i < SPRING_CLASSES; i++) {
      options.add(source("Spring" + i, SPRING.formatted(i)));
    }
    options.add(source("Build", BUILD));
    options.add(source("Shop", SHOP.formatted(BUILT)));
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(String[]::new))
        != 0) {
      throw new IOException("The suites did not compile");
    }
  }

  private String source(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name + ".java"), text).toString();
  }

  private long contextsBuilt(boolean confined) throws Exception {
    return run("spring", SPRING_CLASSES, confined).lines().filter(BUILT::equals).count();
  }

  /**
   * What a kit that forks needs JUnit for: one JVM finds and reports the tests, and one runs them.
   */
  private void reportAndRun() throws Exception {
    run("small", 0, false, "-Djunit.platform.execution.dryRun.enabled=true");
    run("small", 3 * SMALL_CLASSES, false);
  }

  /** Runs a package's tests in a new JVM, as a build does, and returns what that printed. */
  private String run(String suite, int tests, boolean confined, String... options)
      throws Exception {
    List<String> argv =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                confined ? withKit : classPath));
    if (confined) {
      argv.addAll(List.of("-Ddev.fence.testkit.policy=code", "-Ddev.fence.testkit.forks=shared"));
      String backend = System.getProperty("dev.fence.backend");
      if (backend != null) {
        argv.add("-Ddev.fence.backend=" + backend);
      }
    }
    argv.addAll(List.of(options));
    argv.addAll(List.of("Build", suite));
    Process jvm =
        new ProcessBuilder(argv).directory(folder.toFile()).redirectErrorStream(true).start();
    String printed = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    if (jvm.waitFor() != 0
        || !printed.contains("passed " + tests + "\n")
        || (confined && !printed.contains("Fence: " + tests + " of " + tests))) {
      throw new IOException("The suite did not pass as it should:\n" + printed);
    }
    return printed;
  }
}
