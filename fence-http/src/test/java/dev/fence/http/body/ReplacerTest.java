package dev.fence.http.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ReplacerTest {
  private final Random random = new Random(1);

  private String word(int length) {
    return random
        .ints(length, 0, 3)
        .mapToObj(letter -> "" + "abÿ".charAt(letter))
        .collect(Collectors.joining());
  }

  private static String feed(Replacer.Pass pass, String part, boolean last) {
    return pass.next(Unpooled.copiedBuffer(part, ISO_8859_1), last).toString(ISO_8859_1);
  }

  @Test
  void aStreamThatIsCutAnywhereGivesWhatARegularExpressionGives() {
    for (int round = 0; round < 2000; round++) {
      Map<String, String> table = new HashMap<>();
      StringBuilder text = new StringBuilder();
      for (int count = 1 + random.nextInt(3); count > 0; count--) {
        String sought = word(1 + random.nextInt(round % 50 == 0 ? 300 : 9));
        table.put(sought, "<" + count + ">");
        text.append(word(random.nextInt(20))).append(sought).append(word(random.nextInt(3)));
      }
      Pattern any =
          Pattern.compile(
              table.keySet().stream()
                  .sorted(Comparator.comparingInt(String::length).reversed())
                  .collect(Collectors.joining("|")));
      Replacer.Pass pass = new Replacer(table).pass();
      StringBuilder out = new StringBuilder();
      for (int at = 0, end; at < text.length(); at = end) {
        end = Math.min(text.length(), at + random.nextInt(25));
        out.append(feed(pass, text.substring(at, end), end == text.length()));
      }
      assertThat(out.toString())
          .as("%s in %s", table, text)
          .isEqualTo(any.matcher(text).replaceAll(found -> table.get(found.group())));
    }
  }

  @Test
  void onlyWhatCouldStartAMatchIsHeldBack() {
    Replacer.Pass pass = new Replacer(Map.of("secret", "x")).pass();
    assertThat(feed(pass, "data: see\n\n", false)).isEqualTo("data: see\n\n");
    assertThat(feed(pass, "a sec", false)).isEqualTo("a ");
    assertThat(feed(pass, "ond", false)).isEqualTo("second");
  }
}
