package dev.fence.testkit.run;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.testkit.fork.ForkMain;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The command and the sandbox of a JVM that is like this one. */
final class ForkPlan {
  private static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));

  private final ForkSettings confinement;
  private final Scratch scratch;
  private final List<Path> classPath;
  private final List<String> options = new ArrayList<>();
  private final boolean measuresCoverage;

  ForkPlan(ForkSettings confinement, Class<?> testClass, Scratch scratch) {
    this.confinement = confinement;
    this.scratch = scratch;
    classPath = ClassPath.of(testClass);
    List<String> inherited =
        JvmOptions.inherited(ManagementFactory.getRuntimeMXBean().getInputArguments());
    inherited.forEach(option -> options.add(Coverage.redirected(option, scratch.coverage)));
    measuresCoverage = !options.equals(inherited);
    options.add("-XX:-UsePerfData");
    // The default is the working directory, where a crash would bury its cause under a violation.
    options.add(0, "-XX:ErrorFile=/tmp/hs_err_pid%p.log");
    // Surefire enables assertions with a call, which leaves no option to inherit.
    if (testClass.desiredAssertionStatus()
        && inherited.stream().noneMatch(option -> option.matches("-(ea|enableassertions).*"))) {
      options.add(0, "-ea");
    }
    if (ForkMain.class.getModule().isNamed()) {
      options.add("--add-modules=" + ForkMain.class.getModule().getName());
    }
    options.addAll(confinement.jvmArgs());
    options.replaceAll(option -> JvmOptions.withFiles(option, ClassPath::real));
  }

  /** Writes the argument file, and returns the command that reads it. */
  Command command() throws IOException {
    List<String> all = new ArrayList<>(options);
    all.add("-cp");
    all.add(ClassPath.join(classPath.stream()));
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    Files.write(scratch.arguments, JvmOptions.argumentFile(all).getBytes(charset));
    return Command.of(
        JAVA_HOME.resolve("bin/java").toString(),
        "@" + scratch.arguments,
        ForkMain.class.getName(),
        scratch.socket.toString());
  }

  /** Builds the sandbox: the tests' policy, and what the JVM itself needs. */
  Sandbox sandbox() throws IOException {
    Sandbox.Builder builder =
        Sandbox.builder()
            .policy(confinement.policy())
            .allowRead(scratch.folder)
            .allowUnixSocket(scratch.socket)
            .denyEnv(JvmOptions.variablesWithAgents(System.getenv()).toArray(String[]::new));
    if (measuresCoverage) {
      builder.allowWrite(Files.createDirectory(scratch.writable));
    }
    if (confinement.hidesFiles()) {
      builder.reportReads();
    }
    // A grant can cost a mount, and would open a denied folder: so only for what is out of sight.
    try (Sandbox trial = builder.build()) {
      for (Path file : neededFiles()) {
        if (Files.exists(file) && !trial.checkRead(file).allowed()) {
          builder.allowRead(file);
        }
      }
    }
    return builder.build();
  }

  private Set<Path> neededFiles() {
    Set<Path> files = new LinkedHashSet<>(classPath);
    files.addAll(JvmOptions.files(options));
    if (!classPath.isEmpty()) {
      files.addAll(ClassPath.namedBy(classPath.get(0)));
    }
    files.add(JAVA_HOME);
    return files;
  }
}
