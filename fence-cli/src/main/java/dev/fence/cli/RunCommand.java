package dev.fence.cli;

import dev.fence.Enforcement;
import dev.fence.Policy;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "fence",
    customSynopsis = {"fence [OPTIONS] [--] COMMAND...", "       fence [OPTIONS] -c SCRIPT"},
    description = {
      "Runs a command confined. By default it reads everything, writes only its own temp files and"
          + " reaches no host.",
      ""
    },
    footer = {
      "",
      "Exit code: the command's; 124 timeout, 125 failure of fence, 126 denied, 127 not found,"
          + " 128+n signal."
    })
final class RunCommand implements Callable<Integer> {
  private static final int MAX_HINTS = 3;
  private static final String LOG_VARIABLE = "FENCE_LOG_FILE";
  private static final int MAX_REMEDIES = 8;

  @Mixin final Program program = new Program();

  @Mixin final SandboxFlags flags = new SandboxFlags();

  @Mixin final TrackingFlags tracking = new TrackingFlags();

  @Option(
      names = {"-m", "--monitor"},
      description = "Print each violation as it happens.")
  boolean monitored;

  @Option(
      names = {"-d", "--debug"},
      description = "As -m, and print the log, the policy, its enforcement and each connection.")
  boolean debug;

  @Option(
      names = {"--log-file", "--fence-log-file"},
      paramLabel = "FILE",
      description = "Write the lines of -m and -d to a file. Implies -m.")
  @Nullable String logFile;

  @Option(names = "--report", paramLabel = "FILE", description = "Write the result as JSON.")
  @Nullable String reportFile;

  @Option(
      names = "--events",
      paramLabel = "FILE",
      description = "Write what the command runs, changes, reaches and is refused, as JSON Lines.")
  @Nullable String eventsFile;

  @Option(
      names = "--ask",
      description = "Ask at the terminal about unlisted hosts and the commands of --ask-command.")
  boolean ask;

  @Option(
      names = "--fail-on-violation",
      description = "Exit with 126 if the command succeeds although it was refused something.")
  boolean failOnViolation;

  @Option(names = "--list-templates", description = "List the built-in templates.")
  boolean listTemplates;

  @Option(names = "--linux-features", description = "The same as fence doctor.")
  boolean linuxFeatures;

  @Option(
      names = {"-v", "-V", "--version"},
      description = "Show the version.")
  boolean version;

  RunCommand(List<String> argv) {
    program.argv.addAll(argv);
  }

  @Override
  public Integer call() {
    if (version) {
      Console.print("fence " + Main.class.getPackage().getImplementationVersion());
    } else if (listTemplates) {
      for (String name : Policy.templateNames()) {
        Console.print(String.format("%-18s %s", name, Policy.templateSummary(name)));
      }
    } else {
      return linuxFeatures ? new DoctorCommand(flags.backend).call() : run();
    }
    return Exit.OK;
  }

  private int run() {
    dev.fence.Command command = program.command().inheritIO();
    Sandbox.Builder builder = flags.builder();
    tracking.addTo(builder);
    // Inside a sandbox the variable names the outer command's log, which is not writable.
    String shared = Installation.isConfined() ? "" : System.getenv().getOrDefault(LOG_VARIABLE, "");
    String logName = logFile != null || shared.isEmpty() ? logFile : shared;
    if (logName != null) {
      command = command.environment(LOG_VARIABLE, NativeText.path(logName).toString());
    }
    try (OutputFile log = open(logName, builder);
        OutputFile report = open(reportFile, builder);
        OutputFile eventLog = open(eventsFile, builder)) {
      if (log != null && logFile == null) {
        log.append();
      }
      Monitor monitor = monitored || debug || log != null ? watch(builder, log) : null;
      EventFile events = eventLog == null ? null : new EventFile(eventLog, builder);
      TerminalQuestions questions = ask ? TerminalQuestions.addTo(builder, command.argv()) : null;
      QuietReads quiet =
          monitor == null && report == null && events == null && !failOnViolation
              ? new QuietReads(builder)
              : null;
      try (Sandbox sandbox = builder.build();
          Signals signals = Signals.catchAll()) {
        if (debug && monitor != null) {
          monitor.say(ConfigCommand.chain(sandbox.policy()) + "\nrules: " + sandbox.policy());
          monitor.say(sandbox.enforcement() + "\ncommand: " + command);
        }
        SandboxedProcess process;
        try {
          process = sandbox.start(command);
        } catch (SandboxException e) {
          if (events != null) {
            events.finish();
          }
          throw e;
        }
        if (questions != null) {
          questions.started(process);
        }
        signals.forwardTo(process);
        Result result = process.result();
        if (events != null) {
          events.finish();
        }
        if (monitor != null) {
          monitor.finish(result);
        }
        boolean refused = process.pid() == -1;
        if (refused
            ? (monitor == null || log != null) && !relaysOutput(sandbox)
            : monitor == null) {
          explainFailure(result);
        }
        if (quiet != null && !refused) {
          quiet.explain(result);
        }
        if (result.limit().isPresent()) {
          String limit = result.limit().get().name().toLowerCase(Locale.ROOT).replace('_', ' ');
          Console.note("the command was ended by the " + limit + " limit");
        }
        HttpFlags.tellUnreplayed(sandbox);
        if (report != null) {
          report.write(result.toJson());
        }
        int code = failOnViolation ? failIfRefused(result, monitor == null) : Exit.of(result);
        tracking.finish(sandbox, result, code);
        return code;
      }
    }
  }

  private static int failIfRefused(Result result, boolean unseen) {
    long serious = result.violations().stream().filter(each -> !each.harmless()).count();
    if (Exit.of(result) != Exit.OK || serious == 0) {
      return Exit.of(result);
    }
    if (unseen) {
      explainViolations(result);
    }
    Console.note(
        "the command succeeded, but had "
            + (serious == 1 ? "a violation" : serious + " violations")
            + ", and --fail-on-violation is set");
    return Exit.DENIED;
  }

  private static @Nullable OutputFile open(@Nullable String name, Sandbox.Builder builder) {
    if (name == null) {
      return null;
    }
    OutputFile file = new OutputFile(name);
    file.guardIn(builder);
    return file;
  }

  private Monitor watch(Sandbox.Builder builder, @Nullable OutputFile log) {
    Monitor monitor = new Monitor(log);
    builder.onViolation(monitor::violation);
    if (debug) {
      DebugLog.sendTo(monitor);
      builder.onConnection(connection -> monitor.say("connection: " + connection));
    }
    return monitor;
  }

  /** Where output passes through the library, that itself says why a command did not start. */
  private static boolean relaysOutput(Sandbox sandbox) {
    return sandbox.enforcement().level(Protection.OUTPUT_LIMIT) != Enforcement.Level.NOT_REQUESTED;
  }

  /** A program's own "Permission denied" does not tell that we are the cause, or what to allow. */
  private static void explainFailure(Result result) {
    if (result.exitCode() != 0) {
      explainViolations(result);
    }
  }

  private static void explainViolations(Result result) {
    List<Violation> serious = result.violations().stream().filter(v -> !v.harmless()).toList();
    Set<String> remedies = new HashSet<>();
    int shown = 0;
    for (Violation violation : serious) {
      // Following the hints must not run into a refusal that was known and left out.
      boolean news = remedies.size() < MAX_REMEDIES && remedies.add(violation.remedy());
      if (shown < MAX_HINTS || news) {
        Console.note(violation.toString());
        shown++;
      }
    }
    if (serious.size() > shown) {
      Console.note("and " + (serious.size() - shown) + " more, which -m shows");
    }
  }
}
