package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

final class CapturedOutputTest {
  private static String kept(String text, int head, int tail, Random random) {
    CapturedOutput output = new CapturedOutput(head, tail);
    byte[] bytes = text.getBytes(UTF_8);
    for (int at = 0, count; at < bytes.length; at += count) {
      count = Math.min(bytes.length - at, random.nextInt(30));
      output.write(bytes, at, count);
    }
    assertThat(output.truncated()).isEqualTo(bytes.length > (long) head + tail);
    return new String(output.toBytes(), UTF_8);
  }

  @Test
  void keepsBothEndsHoweverTheBytesArrive() {
    Random random = new Random(1);
    for (int round = 0; round < 3000; round++) {
      StringBuilder letters = new StringBuilder();
      random.ints(random.nextInt(90), 'a', 'z').forEach(letters::appendCodePoint);
      String text = letters.toString();
      int head = random.nextInt(20);
      int tail = random.nextInt(20);
      int omitted = text.length() - head - tail;
      String gap = head == 0 || tail == 0 ? "" : "\n[... " + omitted + " bytes omitted ...]\n";

      assertThat(kept(text, head, tail, random))
          .isEqualTo(
              omitted <= 0 ? text : text.substring(0, head) + gap + text.substring(head + omitted));
    }
  }

  @Test
  void cutsNoCharacterInHalf() {
    assertThat(kept("\u20ac".repeat(10), 5, 5, new Random(1)))
        .isEqualTo("\u20ac\n[... 24 bytes omitted ...]\n\u20ac");
  }

  @Test
  void hugeLimitsCostNothingAhead() {
    assertThat(kept("short", 1, Integer.MAX_VALUE, new Random(1))).isEqualTo("short");
  }

  @Test
  void endlessLineComesInWholeCharacters() {
    List<String> lines = new ArrayList<>();
    LineSplitter splitter = new LineSplitter(lines::add);
    String line = "\u20ac".repeat(400_000);
    byte[] bytes = ("a\r\n\n" + line).getBytes(UTF_8);

    splitter.add(bytes, bytes.length);
    splitter.finish();

    assertThat(lines).hasSize(4).startsWith("a", "");
    assertThat(lines.get(2) + lines.get(3)).isEqualTo(line);
  }
}
