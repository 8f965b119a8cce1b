package dev.fence.config.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ValueCodecTest {
  private static final AtomicBoolean INITIALISED = new AtomicBoolean();
  private static final String CANARY = ValueCodecTest.class.getName() + "$Canary";

  static final class Canary {
    static {
      INITIALISED.set(true);
    }
  }

  record ByTypeId(@JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Object value) {}

  record ByValue(Class<?> value) {}

  record ByKey(Map<Class<?>, String> value) {}

  record Located(InetAddress value) {}

  @Test
  void noReplyPicksAClass() {
    refused("{\"value\":{\"@class\":\"" + CANARY + "\"}}", ByTypeId.class);
    refused("{\"value\":\"" + CANARY + "\"}", ByValue.class);
    refused("{\"value\":{\"" + CANARY + "\":\"\"}}", ByKey.class);
    assertThat(INITIALISED).isFalse();
  }

  @Test
  void aTypeIdIsOnlyDataWhereAnyValueIsWanted() throws IOException {
    assertThat(ValueCodec.read("{\"@class\":\"a.B\"}".getBytes(UTF_8), Object.class))
        .isEqualTo(Map.of("@class", "a.B"));
  }

  @Test
  void noReplyMakesTheHostLookUpAName() {
    refused("{\"value\":\"localhost\"}", Located.class);
  }

  @Test
  void aSmallReplyCannotFillTheHeapOrTheStack() {
    refused("[" + "{},".repeat(1_100_000) + "{}]", List.class);
    refused("[".repeat(100_000), List.class);
    refused("[] []", List.class);
  }

  private static void refused(String json, Class<?> type) {
    assertThatIOException().isThrownBy(() -> ValueCodec.read(json.getBytes(UTF_8), type));
  }
}
