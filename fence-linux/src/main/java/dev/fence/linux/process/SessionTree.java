package dev.fence.linux.process;

import dev.fence.linux.kernel.Proc;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;

/** The processes of all of a session's commands, whose marks differ only in their low bits. */
public final class SessionTree extends ProcessTree {
  private static final long COMMAND_BITS = (1L << 28) - 1;

  private final Set<ProcessTree> commands = new LinkedHashSet<>();
  private long begun;
  private Duration spent = Duration.ZERO;

  /** Takes a random number, which becomes the common part of the marks. */
  public SessionTree(long random) {
    super(random);
  }

  /** Adds a command, which counts until {@link ProcessTree#leaveSession}. */
  public synchronized ProcessTree newCommand() {
    ProcessTree command =
        new ProcessTree((mark() & ~COMMAND_BITS) | (++begun & COMMAND_BITS), this);
    commands.add(command);
    return command;
  }

  synchronized void remove(ProcessTree command, Duration cpuTime) {
    if (commands.remove(command)) {
      spent = spent.plus(cpuTime);
    }
  }

  @Override
  boolean isOwnMark(long found) {
    return ((found ^ mark()) & ~COMMAND_BITS) == 0;
  }

  @Override
  public synchronized Set<Integer> living(int enough) {
    Set<Integer> all = new LinkedHashSet<>();
    commands.forEach(command -> all.addAll(command.living(enough)));
    return all;
  }

  /** Returns the status of a launcher that had reaped all that the session's launchers have. */
  @Override
  public synchronized Proc.Stat launcherStat() {
    long reaped = spent.toMillis() * Proc.TICKS_PER_SECOND / 1000;
    for (ProcessTree command : commands) {
      Proc.Stat launcher = command.launcherStat();
      reaped += launcher == null ? 0 : launcher.ticks() - launcher.ownTicks();
    }
    return new Proc.Stat('S', 0, 0, reaped, 0, 1);
  }

  @Override
  public synchronized boolean isHidden() {
    return commands.stream().anyMatch(command -> command.launcher() != 0 && command.isHidden());
  }
}
