package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.spi.Launch;
import java.lang.ProcessBuilder.Redirect;

/** This JVM's terminal, which a launcher that a session forks is in no position to ask about. */
public final class OwnTerminal {
  private static final int TERMIOS_SIZE = 64;

  private OwnTerminal() {}

  /** Returns whether the streams lead to a terminal that has their owner in its foreground. */
  public static boolean isBehind(Launch.Stdio stdio) {
    if (!stdio.input().equals(Redirect.INHERIT) || !stdio.output().equals(Redirect.INHERIT)) {
      return false;
    }
    Launch.Inherited visitors = stdio.inherited();
    if (visitors != null) {
      return visitors.terminal();
    }
    try (Arena arena = Arena.open()) {
      long group = arena.longs(0);
      if (Sys.call(Syscall.IOCTL, 1, Ioctl.TCGETS, arena.buffer(TERMIOS_SIZE), 0) < 0
          || Sys.call(Syscall.IOCTL, 0, Ioctl.TIOCGPGRP, group, 0) < 0) {
        return false;
      }
      Proc.Stat own = Proc.stat((int) ProcessHandle.current().pid());
      return own != null && own.group() == arena.getInt(group);
    }
  }
}
