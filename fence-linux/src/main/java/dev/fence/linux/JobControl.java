package dev.fence.linux;

import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.ProcessGroup;
import dev.fence.linux.launcher.Control;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import java.util.stream.Stream;

/**
 * Suspends this JVM with a command that has its terminal, so that the shell gets the terminal back.
 * A JVM has to ask for that, as the {@code fence} command does.
 */
record JobControl(EventLoop loop, Control control) {
  private static final long POLL_MILLIS = 100;

  // These are enum following.
  private static final int NO_STOP = 0;
  private static final int ANY_STOP = 1;
  private static final int STOP_BY_KEY = 2;

  /** Returns which stops to follow. A stopped JVM watches no limit, so then the user must ask. */
  static int following(Settings settings) {
    if (!Boolean.getBoolean("dev.fence.jobControl")) {
      return NO_STOP;
    }
    return Stream.of(Key.values())
            .anyMatch(key -> key.path().startsWith("limits.") && settings.has(key))
        ? STOP_BY_KEY
        : ANY_STOP;
  }

  /** Returns once the shell has continued this JVM, and with it the command. */
  void suspend() {
    ProcessGroup.suspend();
    if (!ProcessGroup.isInForeground()) {
      control.send(Control.Type.RESUME, 0, 0);
    }
    awaitForeground();
  }

  /** A shell sends no signal when it brings a running job to the foreground. */
  private void awaitForeground() {
    if (ProcessGroup.isInForeground()) {
      control.send(Control.Type.RESUME, 1, 0);
    } else {
      loop.after(POLL_MILLIS, this::awaitForeground);
    }
  }
}
