package dev.fence.linux;

import dev.fence.rules.file.PathContext;
import java.util.ServiceLoader;

/** Confines commands with mount, PID, IPC and network namespaces. */
public final class BubblewrapBackend extends LinuxBackend {
  /** For {@link ServiceLoader}. */
  public BubblewrapBackend() {}

  @Override
  public String name() {
    return "bubblewrap";
  }

  @Override
  public int rank() {
    return 10;
  }

  @Override
  public PathContext.TempSpace tempSpace() {
    return PathContext.TempSpace.PRIVATE;
  }

  @Override
  Trial runTrial() {
    return Trial.ofBubblewrap();
  }
}
