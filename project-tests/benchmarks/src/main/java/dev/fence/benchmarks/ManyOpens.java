package dev.fence.benchmarks;

import dev.fence.Command;
import java.io.BufferedReader;
import java.util.Locale;

/** Shows how the broker fares with several threads at once, and over a million calls. */
final class ManyOpens {
  private ManyOpens() {}

  public static void main(String[] args) throws Exception {
    try (Project project =
        new Project("opens").withTree().withProgram("opener").withProgram("passer")) {
      opens(project, 1, "1 thread", "");
      opens(project, 8, "8 threads", "that of 1 thread");
      memory(project);
    }
  }

  private static void opens(Project project, int threads, String from, String target)
      throws Exception {
    String job = "./opener " + threads + " 40000 r";
    InterleavedTimer timer = project.timer(job);
    for (String backend : Project.BACKENDS) {
      timer.addTimed(backend, project.confined(project.underCode(backend), job));
    }
    timer.addTimed(Project.ONLY_TRAPPED, project.onlyTrapped("reads", job)).run(1, 11);
    for (String backend : Project.BACKENDS) {
      timer.print(
          "40,000 reported opens from " + from + ", " + backend, backend, Project.PLAIN, target);
    }
    timer.print(
        "40,000 opens from " + from + ", " + Project.ONLY_TRAPPED,
        Project.ONLY_TRAPPED,
        Project.PLAIN,
        "");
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
