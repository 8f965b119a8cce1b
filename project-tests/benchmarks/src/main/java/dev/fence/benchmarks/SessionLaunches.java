package dev.fence.benchmarks;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What one more command costs in an open session. */
public final class SessionLaunches {
  private static final String PLAIN = "ProcessBuilder";
  private static final List<String> BACKENDS = List.of("bubblewrap", "landlock");
  private static final List<String> POLICIES = List.of("default policy", "`code` template");

  private SessionLaunches() {}

  /** Takes a scratch folder and the repository's root. */
  public static void main(String[] args) throws Exception {
    Path project = Files.createDirectories(Path.of(args[0], "session-project"));
    List<String> program = List.of("true");
    List<Sandbox> open = new ArrayList<>();
    InterleavedTimer timer =
        new InterleavedTimer().add(PLAIN, () -> Programs.unconfined(project, program));
    try {
      for (String backend : BACKENDS) {
        for (String policy : POLICIES) {
          Sandbox.Builder builder = Sandbox.builder().backend(backend).workingDirectory(project);
          Sandbox sandbox =
              (policy.equals(POLICIES.get(0)) ? builder : builder.template("code")).build();
          open.add(sandbox);
          Session session = sandbox.openSession();
          List<String> commandLine = session.commandLine(program);
          timer.add("run" + backend + policy, () -> succeed(session.run("true")));
          timer.add("line" + backend + policy, () -> Programs.unconfined(project, commandLine));
        }
      }
      timer.run(300, 200);
    } finally {
      open.forEach(Sandbox::close);
    }
    for (String backend : BACKENDS) {
      for (String policy : POLICIES) {
        String where = ", " + policy + ", " + backend;
        timer.print("`true` in an open session" + where, "run" + backend + policy, PLAIN, "2.5");
        timer.print("`true` through `commandLine`" + where, "line" + backend + policy, PLAIN, "4");
      }
    }
  }

  private static void succeed(Result result) {
    if (result.exitCode() != 0) {
      throw new IllegalStateException("The command failed: " + result + result.stderr());
    }
  }
}
