package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** A {@code junit-platform.properties} that a release accepted is accepted by this build. */
class JUnitKeysIT {
  @ParameterizedTest
  @MethodSource(Release.ALL)
  void everyKeyIsAccepted(Release release) throws IOException {
    for (String line : release.list("junit-keys.txt")) {
      String[] setting = line.split("=", 2);
      assertThatCode(() -> discoverWith(setting[0], setting[1]))
          .as(line)
          .doesNotThrowAnyException();
    }
  }

  /** Otherwise being accepted would prove nothing. */
  @Test
  void anUnknownKeyIsRefused() {
    assertThatThrownBy(() -> discoverWith("dev.fence.testkit.neverReleased", "true"))
        .hasStackTraceContaining("dev.fence.testkit.neverReleased");
  }

  private static void discoverWith(String key, String value) {
    LauncherFactory.create()
        .discover(
            LauncherDiscoveryRequestBuilder.request().configurationParameter(key, value).build());
  }
}
