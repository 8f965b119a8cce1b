package dev.fence.testkit.config;

import dev.fence.SandboxException;

/** The failures of sandboxed tests that were about to run outside. */
public final class Unconfined {
  private Unconfined() {}

  /** The launcher does not load the kit's services. */
  public static SandboxException filterIsOff() {
    return failure(
        "this launcher does not hand them to the fence engine. Let it load post-discovery filters"
            + " and discovery listeners from the class path, as it does by default.");
  }

  public static SandboxException engineIsOff() {
    return failure(
        "the engine that confines them is left out. Add \"fence\" to the included engines"
            + " (includeEngines, includeJUnit5Engines, --include-engine or @IncludeEngines).");
  }

  public static SandboxException foreignEngine(String engine, String test) {
    return failure(
        test
            + " belongs to the engine "
            + engine
            + ", and only Jupiter's tests can be sandboxed. Port it, or remove its @Sandboxed and"
            + " list its class, or engine:"
            + engine
            + ", in "
            + Configuration.UNCONFINED
            + ".");
  }

  private static SandboxException failure(String why) {
    return new SandboxException(
        SandboxException.Reason.INVALID_INPUT, "Sandboxed tests never run unconfined, but " + why);
  }
}
