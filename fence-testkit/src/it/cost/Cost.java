import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Times a small class in a sandboxed fork against the same class in a plain JVM that runs nothing
 * but Jupiter. The two take turns, so that a change in the machine's load hits both.
 */
public final class Cost {
  static class Sample {
    @RepeatedTest(19)
    void computes() {
      assertEquals("42", Integer.toString(42));
    }

    @Test
    void writes(@TempDir Path folder) throws IOException {
      assertEquals(1, Files.size(Files.writeString(folder.resolve("file"), "x")));
    }
  }

  /** Takes the number of pairs. With no argument, it is the plain JVM. */
  public static void main(String[] arguments) throws Exception {
    if (arguments.length == 0) {
      run(
          LauncherConfig.builder()
              .enableTestEngineAutoRegistration(false)
              .enablePostDiscoveryFilterAutoRegistration(false)
              .enableLauncherDiscoveryListenerAutoRegistration(false)
              .enableTestExecutionListenerAutoRegistration(false)
              .addTestEngines(new JupiterTestEngine()),
          Map.of());
      return;
    }
    int pairs = Integer.parseInt(arguments[0]);
    double[] plain = new double[pairs];
    double[] ratios = new double[pairs];
    double first = sandboxed() / plain();
    for (int i = 0; i < pairs; i++) {
      double sandboxed = sandboxed();
      plain[i] = plain();
      ratios[i] = sandboxed / plain[i];
    }
    Arrays.sort(plain);
    Arrays.sort(ratios);
    System.out.printf(
        "%s: %.2fx (quartiles %.2f to %.2f) of a plain JVM's %.0f ms; the first class %.2fx%n",
        System.getProperty("dev.fence.backend"),
        ratios[pairs / 2],
        ratios[pairs / 4],
        ratios[pairs * 3 / 4],
        plain[pairs / 2] / 1e6,
        first);
  }

  private static double sandboxed() {
    long start = System.nanoTime();
    run(LauncherConfig.builder(), Map.of("dev.fence.testkit.policy", "default"));
    return System.nanoTime() - start;
  }

  private static double plain() throws IOException, InterruptedException {
    String java = System.getProperty("java.home") + "/bin/java";
    ProcessBuilder command =
        new ProcessBuilder(
            java, "-XX:-UsePerfData", "-cp", System.getProperty("java.class.path"), "Cost");
    long start = System.nanoTime();
    assertEquals(0, command.inheritIO().start().waitFor());
    return System.nanoTime() - start;
  }

  private static void run(LauncherConfig.Builder config, Map<String, String> parameters) {
    SummaryGeneratingListener results = new SummaryGeneratingListener();
    LauncherFactory.create(config.build())
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(Sample.class))
                .configurationParameters(parameters)
                .build(),
            results);
    assertEquals(20, results.getSummary().getTestsSucceededCount());
  }
}
