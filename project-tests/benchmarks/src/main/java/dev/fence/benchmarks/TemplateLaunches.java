package dev.fence.benchmarks;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Times a warm launch under the template {@code code}, in a home with credentials and caches. */
public final class TemplateLaunches {
  private static final List<String> BARE_BWRAP =
      List.of(
          "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent true"
              .split(" "));
  private static final List<String> IN_HOME =
      List.of(
          ".ssh/id_ed25519",
          ".aws/credentials",
          ".gnupg/pubring.kbx",
          ".config/gh/hosts.yml",
          ".bashrc",
          ".gitconfig",
          ".cache/note",
          ".npm/note",
          ".m2/repository/note",
          "project/.git/config",
          "project/.git/hooks/pre-commit.sample");

  private TemplateLaunches() {}

  /** Takes a scratch folder and the repository's root, and prints rows of a Markdown table. */
  public static void main(String[] args) throws Exception {
    Path home = Path.of(args[0]).toAbsolutePath().resolve("launch-home");
    if (home.toString().equals(System.getenv("HOME"))) {
      measure(home.resolve("project"));
      return;
    }
    for (String name : IN_HOME) {
      Files.createDirectories(home.resolve(name).resolve("..").normalize());
      Files.writeString(home.resolve(name), "");
    }
    List<String> argv = new ArrayList<>(List.of("env", "HOME=" + home));
    argv.addAll(Programs.java(TemplateLaunches.class, home.resolve("..").normalize()).argv());
    System.out.print(Programs.unconfined(home, argv));
  }

  private static void measure(Path project) throws Exception {
    try (Sandbox bubblewrap = underCode(project, "bubblewrap");
        Sandbox landlock = underCode(project, "landlock")) {
      InterleavedTimer timer =
          new InterleavedTimer()
              .add("plain exec", () -> Programs.unconfined(project, List.of("true")))
              .add("bare bwrap", () -> Programs.unconfined(project, BARE_BWRAP))
              .add("bubblewrap", () -> launch(bubblewrap))
              .add("landlock", () -> launch(landlock))
              .run(100, 300);
      timer.print("warm launch under `code`, bubblewrap", "bubblewrap", "bare bwrap", "1.5");
      timer.print("warm launch under `code`, landlock", "landlock", "plain exec", "2.5");
    }
  }

  private static Sandbox underCode(Path project, String backend) {
    return Sandbox.builder()
        .workingDirectory(project)
        .policy(Policy.template("code"))
        .quietReads()
        .backend(backend)
        .build();
  }

  private static void launch(Sandbox sandbox) {
    Result result = sandbox.run(Command.of("true"));
    if (result.exitCode() != 0) {
      throw new IllegalStateException(result.toString());
    }
  }
}
