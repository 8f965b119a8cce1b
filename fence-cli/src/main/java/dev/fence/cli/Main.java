package dev.fence.cli;

import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.util.List;
import java.util.concurrent.Callable;

/** The entry point of the {@code fence} command. */
public final class Main {
  private Main() {}

  /** Runs the command line, and exits with its code. */
  public static void main(String[] args) throws InterruptedException {
    if (args.length > 0 && HookMode.isMeantBy(args[0])) {
      System.exit(HookMode.run(NativeText.arguments(args)));
    }
    if (Runtime.version().feature() >= 24) {
      // From that release on, Netty's use of Unsafe prints a warning into the command's stream.
      System.setProperty("io.netty.noUnsafe", "true");
    }
    Caller.note();
    DebugLog.silenceSlf4j();
    // Netty would look for a hardware address, and warn on a host that has only loopback.
    System.setProperty("io.netty.machineId", "02:00:00:00:00:01");
    Thread trial = new Thread(Main::tryBackends, "fence-trial");
    if (args.length > 1
        && args[0].startsWith("-")
        && !args[0].equals("--")
        && !namesBackend(args)) {
      trial.start();
    }
    int code = run(NativeText.arguments(args), trial);
    // Exiting in the middle of a trial launch could leave its files behind.
    trial.join();
    System.exit(code);
  }

  private static boolean namesBackend(String[] args) {
    return String.join(" ", args).contains("--backend");
  }

  /** The library remembers its trial launch, which takes about as long as parsing the flags. */
  private static void tryBackends() {
    try {
      Sandbox.builder().build().close();
    } catch (RuntimeException reportedWhenTheRealOneIsBuilt) {
      // Flags such as --waive may yet make that one work.
    }
  }

  private static int run(List<String> args, Thread trial) {
    try {
      Callable<Integer> plain = PlainArguments.parse(args);
      Callable<Integer> command = plain != null ? plain : Parser.parse(args);
      if (command instanceof RunCommand run && run.debug) {
        // The trial's choice of a backend would be logged beside the real one.
        trial.join();
      }
      return command.call();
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
