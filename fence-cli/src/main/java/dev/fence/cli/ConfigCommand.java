package dev.fence.cli;

import dev.fence.Policy;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "config show: print the policy as JSON, and on standard error its sources.")
final class ConfigCommand implements Callable<Integer> {
  @Parameters(paramLabel = "show", description = "What to do.")
  String action = "";

  @Mixin final SandboxFlags flags = new SandboxFlags();

  @Override
  public Integer call() {
    if (!action.equals("show")) {
      throw Exit.invalid("action", action, "use fence config show");
    }
    Policy policy = flags.builder().toPolicy();
    Console.note(chain(policy));
    Console.print(policy.toJson());
    return Exit.OK;
  }

  static String chain(Policy policy) {
    return "policy: "
        + (policy.chain().isEmpty()
            ? "the default"
            : Console.printable(String.join(", extended by ", policy.chain())));
  }
}
