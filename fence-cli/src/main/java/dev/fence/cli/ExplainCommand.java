package dev.fence.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Print how a command would be confined, and run nothing.")
final class ExplainCommand implements Callable<Integer> {
  @Mixin final Program program = new Program();

  @Mixin final SandboxFlags flags = new SandboxFlags();

  @Override
  public Integer call() {
    // As for a run that asks for no reports.
    Console.print(flags.builder().quietReads().explain(program.command().inheritIO()));
    return Exit.OK;
  }
}
