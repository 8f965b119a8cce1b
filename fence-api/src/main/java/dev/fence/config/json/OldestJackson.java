package dev.fence.config.json;

import com.fasterxml.jackson.core.Version;
import com.fasterxml.jackson.core.json.PackageVersion;
import dev.fence.SandboxException;

/** Names a Jackson that is too old, as an application's own dependency management may pick. */
final class OldestJackson {
  private static final int MINOR = 17;

  private OldestJackson() {}

  static void require() {
    Version found = PackageVersion.VERSION;
    if (found.getMajorVersion() == 2 && found.getMinorVersion() < MINOR) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "Fence needs Jackson 2.%d or later, but this JVM has %s. Import a newer com.fasterxml.jackson:jackson-bom."
              .formatted(MINOR, found));
    }
  }
}
