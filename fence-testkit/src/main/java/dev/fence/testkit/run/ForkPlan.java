package dev.fence.testkit.run;

import dev.fence.Command;
import dev.fence.Protection;
import dev.fence.RemedyStyle;
import dev.fence.Sandbox;
import dev.fence.jvm.ClassPath;
import dev.fence.jvm.JavaProgram;
import dev.fence.jvm.JvmOptions;
import dev.fence.jvm.ScratchFolder;
import dev.fence.testkit.fork.ForkMain;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command and the sandbox of a JVM that is like this one. */
final class ForkPlan {
  private final ForkKind kind;
  private final ForkSettings confinement;
  private final ScratchFolder scratch;
  private final JavaProgram program;
  private final boolean measuresCoverage;

  /** The only part of the scratch folder that the fork may write. */
  private final Path writable;

  ForkPlan(ForkKind kind, ScratchFolder scratch) {
    this.kind = kind;
    confinement = kind.settings();
    this.scratch = scratch;
    writable = scratch.folder.resolve("out");
    List<String> inherited =
        JvmOptions.inherited(ManagementFactory.getRuntimeMXBean().getInputArguments());
    List<String> redirected =
        inherited.stream().map(option -> Coverage.redirected(option, coverage())).toList();
    measuresCoverage = !redirected.equals(inherited);
    List<String> options = new ArrayList<>(JvmOptions.CONFINED);
    // Surefire enables assertions with a call, which leaves no option to inherit.
    if (kind.assertions()
        && inherited.stream().noneMatch(option -> option.matches("-(ea|enableassertions).*"))) {
      options.add("-ea");
    }
    redirected.stream().filter(option -> !confinement.replaces(option)).forEach(options::add);
    if (ForkMain.class.getModule().isNamed()) {
      options.add("--add-modules=" + ForkMain.class.getModule().getName());
    }
    options.addAll(confinement.jvmArgs());
    options.replaceAll(option -> JvmOptions.withFiles(option, ClassPath::real));
    program =
        new JavaProgram(
            options,
            kind.classPath(),
            ForkMain.class.getName(),
            List.of(scratch.socket.toString()),
            List.of(),
            List.of());
  }

  /** Returns the file to which the fork's coverage goes. */
  Path coverage() {
    return writable.resolve("jacoco.exec");
  }

  /** Writes the argument file, and returns the command that reads it. */
  Command command() {
    return Command.of(program.argvThrough(scratch.arguments));
  }

  /** Builds the sandbox: the tests' policy, and what the JVM itself needs. */
  Sandbox sandbox() throws IOException {
    Sandbox.Builder builder =
        Sandbox.builder()
            .policy(confinement.policy())
            .waive(kind.waived().toArray(Protection[]::new))
            .remedyStyle(RemedyStyle.ANNOTATION)
            .allowRead(scratch.folder)
            .allowUnixSocket(scratch.socket)
            .denyEnv(JvmOptions.variablesWithAgents(System.getenv()).toArray(String[]::new));
    if (confinement.replay() != null) {
      builder.replayHttp(confinement.replay());
    }
    if (kind.audit()) {
      builder.auditOnly();
    }
    if (measuresCoverage) {
      builder.allowWrite(Files.createDirectory(writable));
    }
    if (confinement.hidesFiles()) {
      builder.reportReads();
    }
    // A grant can cost a mount, and would open a denied folder: so only for what is out of sight.
    Sandbox trial = builder.build();
    Path[] hidden =
        program.neededFiles().stream()
            .filter(file -> !trial.checkRead(file).allowed())
            .toArray(Path[]::new);
    if (hidden.length == 0) {
      return trial;
    }
    trial.close();
    return builder.allowRead(hidden).build();
  }
}
