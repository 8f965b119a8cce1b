package dev.fence.macos;

import dev.fence.SandboxException;
import dev.fence.macos.kernel.ProcessTable;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Launch;
import dev.fence.task.Log;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds out by trying, once, what works on this host. Thread-safe. */
final class Trials {
  private static final Log LOG = Log.of(Trials.class);
  private static final Launch.Stdio ONE_PIPE =
      new Launch.Stdio(Redirect.PIPE, Redirect.PIPE, Redirect.PIPE, true);
  private static final int NOT_CONFINED = 42;
  private static final int BAD_PROFILE = 65;

  /** Exits with 0 if its temp folder is writable and the one beside it is not. */
  private static final String CHECK =
      ": >\"$1/in\" || exit; (: >\"$2/out\") 2>/dev/null && exit " + NOT_CONFINED + "; exit 0";

  private record Outcome(int code, String output) {}

  private final Tools tools;
  private final ProcessTableSource processes;
  private final Set<FileRules> accepted =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private @Nullable String tempRoot;
  private @Nullable String launchProblem;
  private @Nullable String logProblem;

  Trials(Tools tools, Supplier<ProcessTable> processes) {
    this.tools = tools;
    this.processes = new ProcessTableSource(processes);
  }

  ProcessTableSource processes() {
    return processes;
  }

  Tools tools() {
    return tools;
  }

  /** Returns the real path of the temp folder that macOS keeps for this user. */
  synchronized String tempRoot() {
    if (tempRoot == null) {
      String folder = Tools.output(tools.getconf(), "DARWIN_USER_TEMP_DIR");
      if (!folder.startsWith("/")) {
        throw new SandboxException(
            SandboxException.Reason.UNSUPPORTED,
            "getconf DARWIN_USER_TEMP_DIR names no folder. Run outside any other sandbox.");
      }
      tempRoot = RealPath.onHost("/", folder).path();
    }
    return tempRoot;
  }

  /** Returns why no command can be confined here, if none can. */
  synchronized Optional<String> launchProblem() {
    if (launchProblem == null) {
      launchProblem = tryLaunch();
    }
    return Optional.of(launchProblem).filter(problem -> !problem.isEmpty());
  }

  private String tryLaunch() {
    for (String program : List.of(tools.sandboxExec(), Tools.PERL)) {
      if (!Files.isExecutable(PathText.toPath(program))) {
        return program + " is missing. Use a version of macOS that ships it.";
      }
    }
    try {
      PathContext nowhere = new PathContext("/", "/", List.of(), PathContext.TempSpace.TMPDIR_ONLY);
      Rules rules = Rules.resolve(CheckedSettings.EMPTY, Set.of(), nowhere);
      CommandFolder scratch = CommandFolder.in(tempRoot());
      Outcome outcome =
          run(
              Profile.of(rules, new Surveyor(rules.files()).survey(), scratch, Profile.Ports.NONE),
              scratch,
              List.of("/bin/sh", "-c", CHECK, "sh", scratch.temp(), scratch.own()));
      return switch (outcome.code()) {
        case 0 -> "";
        case NOT_CONFINED ->
            tools.sandboxExec() + " let a forbidden write pass. Use a system on which it works.";
        case BAD_PROFILE ->
            "this version of macOS does not compile the profile: "
                + Text.quoted(outcome.output())
                + ". Report that as a bug, with the version.";
        default ->
            "a trial command ended with status "
                + outcome.code()
                + " and said "
                + Text.quoted(outcome.output())
                + ". Sandboxes do not nest on macOS: run this JVM outside any other.";
      };
    } catch (IOException | SandboxException e) {
      return "a trial command failed: " + e.getMessage();
    }
  }

  /** Returns why the kernel's denials cannot be read here, if they cannot. */
  synchronized Optional<String> logProblem() {
    if (logProblem == null) {
      try {
        DenialLog.follow(tools, CommandFolder.in("/").tag(), denial -> {}).close();
        logProblem = "";
      } catch (IOException | SandboxException e) {
        logProblem = e.getMessage() + "; it is open to administrators' accounts only";
        LOG.warn("Only the proxy's refusals will be reported, since " + logProblem, e);
      }
    }
    return Optional.of(logProblem).filter(problem -> !problem.isEmpty());
  }

  /**
   * Has the profile of a sandbox compiled before its first command, since {@code sandbox-exec}
   * reports a failure as an exit status, which would pass for the command's.
   */
  void requireAccepted(Rules rules, Survey survey, Profile.Ports ports) throws IOException {
    if (accepted.contains(rules.files())) {
      return;
    }
    CommandFolder scratch = CommandFolder.in(tempRoot());
    Outcome outcome = run(Profile.of(rules, survey, scratch, ports), scratch, List.of(Tools.TRUE));
    // The policy is free to forbid the trial's program.
    boolean complained =
        outcome.output().startsWith("sandbox-exec:") && !outcome.output().contains("execvp()");
    if (outcome.code() == BAD_PROFILE || complained) {
      throw new SandboxException(
          SandboxException.Reason.UNSUPPORTED,
          "macOS refused the profile for this policy: "
              + Text.quoted(outcome.output())
              + ". Use fewer path rules if it is too large; \"fence explain\" prints it.");
    }
    accepted.add(rules.files());
  }

  private Outcome run(ProfileText profile, CommandFolder scratch, List<String> command)
      throws IOException {
    List<String> argv = new ArrayList<>(List.of(tools.sandboxExec(), "-p", profile.source()));
    argv.addAll(command);
    try {
      scratch.create();
      Launcher launcher =
          Launcher.start(
              new Launcher.Plan(argv, "/", Map.of(), true, null, 0, false), ONE_PIPE, scratch);
      try (InputStream output = launcher.process().getInputStream()) {
        String said = PathText.decode(output.readAllBytes()).strip();
        return new Outcome(launcher.exit().join().code(), said);
      }
    } finally {
      scratch.remove();
    }
  }
}
