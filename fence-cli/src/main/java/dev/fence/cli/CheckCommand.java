package dev.fence.cli;

import dev.fence.Decision;
import dev.fence.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "Say whether the policy allows an act, and by which rule. Exits 1 if not.")
final class CheckCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "read|write|host|command", description = "The act.")
  String kind = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "TARGET",
      description = "A path, a HOST[:PORT], a command line in quotes, or its words after --.")
  List<String> target = new ArrayList<>();

  @Mixin final SandboxFlags flags = new SandboxFlags();

  @Override
  public Integer call() {
    if (!List.of("read", "write", "host", "command").contains(kind)) {
      throw Exit.invalid("act", kind, "use read, write, host or command");
    }
    if (target.size() > 1 && !kind.equals("command")) {
      throw Exit.invalid("argument", target.get(1), "check one target at a time");
    }
    try (Sandbox sandbox = flags.builder().build()) {
      Decision decision =
          switch (kind) {
            case "read" -> sandbox.checkRead(NativeText.path(target.get(0)));
            case "write" -> sandbox.checkWrite(NativeText.path(target.get(0)));
            case "host" -> checkHost(sandbox, HostAndPort.parse(target.get(0)));
            default -> sandbox.checkCommand(target.toArray(new String[0]));
          };
      Console.print(decision.toString());
      return decision.allowed() ? Exit.OK : Exit.NO;
    }
  }

  private static Decision checkHost(Sandbox sandbox, HostAndPort at) {
    return at.port() == 0 ? sandbox.checkHost(at.host()) : sandbox.checkHost(at.host(), at.port());
  }
}
