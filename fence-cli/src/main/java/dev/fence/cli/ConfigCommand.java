package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Sandbox;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "show: print the policy as JSON, and its sources. init: write a first policy file.")
final class ConfigCommand implements Callable<Integer> {
  @Parameters(paramLabel = "show|init", description = "What to do.")
  String action = "";

  @Mixin final SandboxFlags flags = new SandboxFlags();

  @Mixin final StarterPolicy starter = new StarterPolicy();

  @Override
  public Integer call() {
    if (action.equals("init")) {
      return init();
    }
    if (!action.equals("show")) {
      throw Exit.invalid("action", action, "use fence config show or fence config init");
    }
    if (starter.isAskedFor()) {
      throw Exit.usage("config show only prints. Those flags are for fence config init.");
    }
    Policy policy = flags.builder().toPolicy();
    Console.note(chain(policy));
    Console.print(policy.toJson());
    return Exit.OK;
  }

  private int init() {
    List<String> templates = flags.source.templates;
    Sandbox.Builder rules = Sandbox.builder();
    flags.rules.addTo(rules);
    if (templates.size() > 1
        || flags.source.settings != null
        || !rules.toPolicy().equals(Policy.defaults())) {
      throw Exit.usage("config init takes one template and no rules. Save those with config show.");
    }
    starter.write(templates.isEmpty() ? null : templates.get(0));
    return Exit.OK;
  }

  static String chain(Policy policy) {
    return "policy: "
        + (policy.chain().isEmpty()
            ? "the default"
            : Console.printable(String.join(", extended by ", policy.chain())));
  }
}
