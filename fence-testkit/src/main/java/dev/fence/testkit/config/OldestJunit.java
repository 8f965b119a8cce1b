package dev.fence.testkit.config;

import dev.fence.SandboxException;
import java.util.List;
import org.junit.platform.engine.TestEngine;
import org.junit.platform.launcher.Launcher;

/** Names a JUnit that is too old, where the user would see only a {@link NoSuchMethodError}. */
public final class OldestJunit {
  private OldestJunit() {}

  /** Throws if the platform lacks methods that every run of the kit calls. */
  public static void require() {
    for (Class<?> type : List.of(TestEngine.class, Launcher.class)) {
      String version = type.getPackage().getImplementationVersion();
      if (version != null && version.matches("1\\.[0-8]\\..*")) {
        throw new SandboxException(
            SandboxException.Reason.INVALID_INPUT,
            "fence-testkit needs JUnit 5.10 or later, but "
                + type.getPackageName()
                + " is of JUnit 5"
                + version.substring(1)
                + ". Import a newer org.junit:junit-bom. Under Surefire 2, which brings an old"
                + " launcher, also depend on org.junit.platform:junit-platform-launcher.");
      }
    }
  }
}
