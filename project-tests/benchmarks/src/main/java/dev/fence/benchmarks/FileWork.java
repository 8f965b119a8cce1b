package dev.fence.benchmarks;

import dev.fence.Protection;
import dev.fence.Sandbox;

/** Times programs that do little but open, make and remove files. */
final class FileWork {
  private static final String GREP = "grep -r 'line 4999' tree";
  private static final String UNTAR = "mkdir out && tar -xf tree.tar -C out && rm -r out";

  private FileWork() {}

  public static void main(String[] args) throws Exception {
    try (Project project = new Project("files").withTree().withProgram("passer")) {
      project.shell("tar -cf tree.tar tree");
      project.compare("`grep -r`, quiet reads", GREP, 21, "1.15");
      InterleavedTimer grep = project.timer(GREP);
      Project.BACKENDS.forEach(
          backend -> grep.addTimed(backend, project.confined(project.underCode(backend), GREP)));
      grep.addTimed(Project.ONLY_TRAPPED, project.onlyTrapped("reads", GREP)).run(1, 21);
      Project.BACKENDS.forEach(
          backend ->
              grep.print(
                  "`grep -r`, refused reads reported, " + backend, backend, Project.PLAIN, "2.2"));
      grep.print("`grep -r`, " + Project.ONLY_TRAPPED, Project.ONLY_TRAPPED, Project.PLAIN, "");

      project.compare("untar and delete", UNTAR, 11, "2.2", "2.6");
      Sandbox.Builder waived =
          project
              .underCode("bubblewrap")
              .waive(Protection.PROTECTED_PATHS, Protection.VIOLATION_REPORTS);
      InterleavedTimer untar =
          project
              .timer(UNTAR)
              .addTimed("waived", project.confined(waived, UNTAR))
              .addTimed(Project.ONLY_TRAPPED, project.onlyTrapped("writes", UNTAR))
              .run(1, 11);
      untar.print(
          "untar and delete, supervision waived, bubblewrap", "waived", Project.PLAIN, "1.15");
      untar.print(
          "untar and delete, " + Project.ONLY_TRAPPED, Project.ONLY_TRAPPED, Project.PLAIN, "");
    }
  }
}
