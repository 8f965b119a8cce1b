package dev.fence.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(180)
class ReplayTest {
  @Sandboxed(replay = "prices.har")
  static class Shop {
    private static String get(String path) throws IOException {
      try (InputStream body = URI.create("https://prices.test" + path).toURL().openStream()) {
        return new String(body.readAllBytes(), UTF_8);
      }
    }

    @Test
    void recorded() throws IOException {
      assertThat(get("/tea")).isEqualTo("3 euros");
    }

    @Test
    void unrecorded() {
      assertThatIOException().isThrownBy(() -> get("/coffee"));
    }

    @Test
    @Sandboxed(replay = "absent.har")
    void misnamed() {}
  }

  @Test
  void aRecordingAnswersAndWhatItLacksFailsTheTest() {
    Launched run = Launched.run(Shop.class);

    assertThat(run.passed()).containsExactly("recorded");
    assertThat(run.failures().get("unrecorded")).hasMessageContaining("/coffee");
    assertThat(run.failures().get("misnamed"))
        .hasMessageContaining("Invalid replay \"absent.har\"");
  }
}
