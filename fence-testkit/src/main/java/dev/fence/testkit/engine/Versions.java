package dev.fence.testkit.engine;

import dev.fence.SandboxException;
import dev.fence.testkit.config.OldestJunit;
import dev.fence.testkit.fork.ForkMain;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.launcher.Launcher;

/**
 * Catches a mix of JUnit releases. A project that declares only part of another gets the rest of
 * JUnit 5 through this kit, and would see a {@link NoSuchMethodError} that names neither.
 */
final class Versions {
  private Versions() {}

  static void check() {
    OldestJunit.require();
    Map<String, String> versions = new TreeMap<>();
    Map.of(
            "junit-jupiter-api", Test.class,
            "junit-jupiter-engine", ForkMain.jupiter().getClass(),
            "junit-platform-engine", TestEngine.class,
            "junit-platform-launcher", Launcher.class)
        .forEach(
            (artifact, type) -> {
              String version = type.getPackage().getImplementationVersion();
              if (version != null) {
                versions.put(artifact, version);
              }
            });
    // JUnit 5's platform has the major version 1.
    if (versions.values().stream().map(v -> v.matches("[15]\\..*")).distinct().count() > 1
        || minor(versions.get("junit-jupiter-api")) < minor(versions.get("junit-jupiter-engine"))) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "The class path mixes JUnit releases: "
              + versions
              + ". fence-testkit brings JUnit 5 for whatever you do not declare. Depend on"
              + " org.junit.jupiter:junit-jupiter itself, or import org.junit:junit-bom.");
    }
  }

  /** Returns NaN, which is neither less nor more than anything, if the version is unknown. */
  private static double minor(@Nullable String version) {
    return version != null && version.matches("\\d+\\.\\d+\\..*")
        ? Integer.parseInt(version.split("\\.", 3)[1])
        : Double.NaN;
  }
}
