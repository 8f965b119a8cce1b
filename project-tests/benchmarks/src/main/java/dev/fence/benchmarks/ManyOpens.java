package dev.fence.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.fence.Command;
import java.io.BufferedReader;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;

/** Shows how the broker fares with several threads at once, and over a million calls. */
final class ManyOpens {
  private ManyOpens() {}

  public static void main(String[] args) throws Exception {
    try (Project project = new Project("opens").withTree();
        InputStream source = requireNonNull(ManyOpens.class.getResourceAsStream("opener.c"))) {
      Files.copy(source, project.folder.resolve("opener.c"));
      project.shell("gcc -O2 -pthread -o opener opener.c");
      for (String backend : Project.BACKENDS) {
        for (int threads : List.of(1, 8)) {
          String job = "./opener " + threads + " 40000 r";
          project
              .timer(job)
              .addTimed(backend, project.confined(project.underCode(backend), job))
              .run(1, 7)
              .print(
                  "40,000 reported opens from "
                      + (threads == 1 ? "1 thread, " : "8 threads, ")
                      + backend,
                  backend,
                  Project.PLAIN,
                  threads == 1 ? "" : "that of 1 thread");
        }
      }
      memory(project);
    }
  }

  /** A tenth of the calls make and remove a folder, about which the JVM is asked. */
  private static void memory(Project project) throws Exception {
    String calls =
        "./opener 2 $((9 * $1 / 10)) w; perl -e 'for (1..shift) {mkdir $_; rmdir $_}' $(($1 / 20))";
    String script =
        "calls() { "
            + calls
            + "; awk '/VmRSS/ {print $2}' /proc/$PPID/status; read -r; }; calls 100000; calls 900000";
    Process process =
        project
            .build(project.underCode("bubblewrap").quietReads())
            .start(Command.of("bash", "-c", script));
    double[] used = new double[2];
    try (BufferedReader output = process.inputReader()) {
      for (int i = 0; i < used.length; i++) {
        double launcher = Long.parseLong(output.readLine()) * 1024.0;
        System.gc();
        used[i] =
            (launcher + Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory())
                / (1 << 20);
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
      }
    }
    System.out.printf(
        Locale.ROOT,
        "| heap and launcher after 1,000,000 supervised calls | %.1f MiB | after 100,000, %.1f MiB | %.2f | flat |%n",
        used[1],
        used[0],
        used[1] / used[0]);
  }
}
