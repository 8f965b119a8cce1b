package dev.fence.linux;

import dev.fence.rules.file.PathContext;
import java.util.ServiceLoader;

/**
 * Confines commands with Landlock and the supervisor. It needs no namespace and nothing installed.
 */
public final class LandlockBackend extends LinuxBackend {
  /** For {@link ServiceLoader}. */
  public LandlockBackend() {}

  @Override
  public String name() {
    return "landlock";
  }

  @Override
  public int rank() {
    return 20;
  }

  @Override
  public PathContext.TempSpace tempSpace() {
    return PathContext.TempSpace.SHARED;
  }

  @Override
  Trial runTrial() {
    return Trial.ofLandlock();
  }
}
