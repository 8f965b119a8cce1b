package dev.fence.cli;

import dev.fence.SandboxException;
import java.util.List;

/** The entry point of the {@code fence} command. */
public final class Main {
  private Main() {}

  /** Runs the command line, and exits with its code. */
  public static void main(String[] args) {
    System.exit(run(NativeText.arguments(args)));
  }

  private static int run(List<String> args) {
    try {
      // With no flag to parse, loading the parser would be most of the start-up time.
      return args.size() > 1 && args.get(0).equals("--")
          ? new RunCommand(args.subList(1, args.size())).call()
          : Parser.parse(args).call();
    } catch (SandboxException e) {
      Console.note(String.valueOf(e.getMessage()));
      return Exit.of(e);
    } catch (Exception | Error e) {
      // The JVM's own exit code, 1, would pass for the command's.
      Console.note("internal error");
      e.printStackTrace();
      return Exit.FAILURE;
    }
  }
}
