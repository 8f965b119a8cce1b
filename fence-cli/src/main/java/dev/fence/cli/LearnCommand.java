package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Run a command confined until it passes, asking for each grant, and print the policy.")
final class LearnCommand implements Callable<Integer> {
  /** A command that invents a new name on each run would never be satisfied. */
  private static final int MAX_RUNS = 20;

  @Option(
      names = {"-y", "--yes"},
      description = "Grant all that is suggested without asking.")
  boolean yes;

  @Option(
      names = "--all",
      description = "Go on after the command passes, until nothing is left to grant.")
  boolean all;

  @Mixin final Destination destination = new Destination();

  @Mixin final Program program = new Program();

  @Mixin final SandboxFlags flags = new SandboxFlags();

  private final Set<Policy> offered = new HashSet<>();
  private boolean interrupted;

  @Override
  public Integer call() {
    // Standard input is for the answers, and standard output for the policy.
    dev.fence.Command command = program.command().inheritIO().stdin("").stdout(System.err);
    Sandbox.Builder builder = flags.builder();
    Sandbox.Builder learned = Sandbox.builder().policy(builder.toPolicy());
    builder.reportReads();
    try (OutputFile file = destination.file == null ? null : destination.open(destination.file)) {
      if (file != null) {
        file.guardIn(builder);
      }
      Result result;
      int runs = 0;
      do {
        Console.note("run " + ++runs + ": " + command);
        result = run(builder, command);
      } while (!interrupted
          && runs < MAX_RUNS
          && (all || Exit.of(result) != Exit.OK)
          && grant(result, builder, learned));
      summarise(result, runs);
      if (file == null) {
        Console.print(learned.toPolicy().toJson());
      } else {
        file.write(learned.toPolicy().toJson());
      }
      return Exit.of(result);
    }
  }

  private Result run(Sandbox.Builder builder, dev.fence.Command command) {
    try (Sandbox sandbox = builder.build();
        Signals signals = Signals.catchAll()) {
      SandboxedProcess process = sandbox.start(command);
      signals.forwardTo(process);
      Result result = process.result();
      interrupted = signals.askedToEnd();
      return result;
    }
  }

  /** Offers each new suggestion once, and returns whether any was taken. */
  private boolean grant(Result result, Sandbox.Builder running, Sandbox.Builder learned) {
    boolean granted = false;
    for (Policy suggestion : result.suggestions()) {
      if (offered.add(suggestion) && (yes || Console.confirm("Grant " + suggestion + "?"))) {
        Console.note("granted " + suggestion);
        running.policy(suggestion);
        learned.policy(suggestion);
        granted = true;
      }
    }
    return granted;
  }

  private void summarise(Result result, int runs) {
    result.violations().stream()
        .filter(violation -> !violation.harmless())
        .forEach(violation -> Console.note("still refused: " + violation));
    if (Exit.of(result) == Exit.OK) {
      Console.note("the command passes under this policy");
    } else if (!interrupted) {
      String why = runs < MAX_RUNS ? "nothing more was granted" : "it has run " + runs + " times";
      Console.note("the command still exits with " + Exit.of(result) + ", and " + why);
    }
  }
}
