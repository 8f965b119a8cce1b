package dev.fence.benchmarks;

import dev.fence.Command;
import dev.fence.Sandbox;
import java.util.ArrayList;
import java.util.List;

/**
 * Times the launch of a program that does nothing. The second argument is the repository's root.
 */
final class Launches {
  private static final List<String> TRUE = List.of("true");
  private static final List<String> BARE_BWRAP =
      List.of(
          "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent true"
              .split(" "));

  private Launches() {}

  public static void main(String[] args) throws Exception {
    try (Project project = new Project("launches")) {
      warm(project);
      mountsAlone(project);
      List<String> fence = List.of(args[1] + "/fence", "-t", "code", "--", "true");
      for (SandboxRuntime peer : project.peer().stream().toList()) {
        new InterleavedTimer()
            .add("bare bwrap", () -> Programs.unconfined(project.folder, BARE_BWRAP))
            .add("peer", peer.warmLaunch(project.folder))
            .run(20, 60)
            .print("warm launch, " + SandboxRuntime.NAME, "peer", "bare bwrap", "");
        new InterleavedTimer()
            .add("fence", () -> Programs.unconfined(project.folder, fence))
            .add(SandboxRuntime.NAME, () -> Programs.unconfined(project.folder, peer.wrap(TRUE)))
            .run(2, 15)
            .print("cold `fence -t code -- true`", "fence", SandboxRuntime.NAME, "0.5");
      }
    }
  }

  private static void warm(Project project) throws Exception {
    InterleavedTimer timer =
        new InterleavedTimer()
            .add("plain exec", () -> Programs.unconfined(project.folder, TRUE))
            .add("bare bwrap", () -> Programs.unconfined(project.folder, BARE_BWRAP));
    for (String backend : Project.BACKENDS) {
      Sandbox sandbox = project.build(project.underCode(backend).quietReads());
      timer.add(backend, () -> Project.run(sandbox, TRUE));
    }
    timer.run(100, 300);
    timer.print("warm launch, bubblewrap", "bubblewrap", "bare bwrap", "1.5");
    timer.print("warm launch, landlock", "landlock", "plain exec", "2.5");
  }

  /** Runs bwrap with a sandbox's arguments, while that sandbox keeps the folders that they name. */
  private static void mountsAlone(Project project) throws Exception {
    Sandbox sandbox = project.build(project.underCode("bubblewrap").quietReads());
    Process waiting = sandbox.start(Command.of("cat"));
    try {
      List<String> used =
          ProcessHandle.current()
              .descendants()
              .map(ProcessHandle::info)
              .filter(info -> info.command().orElse("").endsWith("/bwrap"))
              .map(info -> List.of(info.arguments().orElseThrow()))
              .findFirst()
              .orElseThrow();
      List<String> argv = new ArrayList<>(List.of("bwrap", "--unshare-net"));
      argv.addAll(used.subList(0, used.indexOf("--")));
      argv.addAll(TRUE);
      new InterleavedTimer()
          .add("bare bwrap", () -> Programs.unconfined(project.folder, BARE_BWRAP))
          .add("mounts", () -> Programs.unconfined(project.folder, argv))
          .run(20, 300)
          .print("bwrap alone, with the template's mounts", "mounts", "bare bwrap", "");
    } finally {
      waiting.destroyForcibly().waitFor();
    }
  }
}
