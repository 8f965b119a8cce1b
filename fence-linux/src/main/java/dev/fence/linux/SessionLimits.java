package dev.fence.linux;

import dev.fence.SandboxException;
import dev.fence.linux.limits.Limiter;
import dev.fence.linux.process.ProcessTree;
import dev.fence.rules.Limits;
import dev.fence.spi.Launch;
import dev.fence.spi.Running;
import dev.fence.task.Cleanup;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The commands of a session that count against one set of limits. Reaching a limit ends them all,
 * and the session goes on with a new set.
 */
final class SessionLimits implements AutoCloseable {
  private static final Running.Exit NO_EXIT = new Running.Exit(0, null, Duration.ZERO, 0);

  final Limiter limiter;
  private final boolean renewable;
  private final Cleanup cleanup = new Cleanup();
  private final Set<Running> commands = ConcurrentHashMap.newKeySet();

  SessionLimits(Launch opening, ProcessTree members) {
    limiter = cleanup.add(new Limiter(opening.rules(), members, this::killAll, opening.refusals()));
    Limits limits = opening.rules().limits();
    renewable = limits.cpuTime().isZero() && limits.disk() == 0;
  }

  void add(Running command) {
    commands.add(command);
    var unused = command.jobsExit().thenRun(() -> commands.remove(command));
    if (reached()) {
      command.kill(); // killAll() may have come while it was being launched.
    }
  }

  boolean reached() {
    return limiter.explainSoFar(NO_EXIT).limit() != null;
  }

  /** CPU time and disk space stay spent, and new limits would forget that. */
  void requireRenewable() {
    if (!renewable) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The session has reached its "
              + limiter.explainSoFar(NO_EXIT).limit()
              + " limit. Open a new one.");
    }
  }

  /** Names the limit that ended a command. Its usage stays its own. */
  Running.Exit explain(Running.Exit exit) {
    Running.Exit judged = limiter.explainSoFar(exit);
    return new Running.Exit(judged.code(), judged.limit(), exit.cpuTime(), exit.peakMemory());
  }

  void killAll() {
    commands.forEach(Running::kill);
  }

  /** Kills the commands, and waits until they are gone. It may be called again. */
  @Override
  public void close() {
    killAll();
    commands.forEach(command -> command.jobsExit().join());
    cleanup.close();
  }
}
