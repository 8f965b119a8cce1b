package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.text.PathText;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
  private static int match(String pattern, String path) {
    return new Glob(PathText.names(pattern)).match(PathText.names(path), position -> false);
  }

  @ParameterizedTest
  @CsvSource({
    "*.key, a.key, 1",
    "*.key, .key, 1",
    "*.key, a.keys, -1",
    "*.key, d/a.key, -1",
    "*, .hidden, 1",
    "a*b*c, aXbXbXc, 1",
    "?, 😀, 1",
    "?, ab, -1",
    "[a-c], b, 1",
    "[a-c], -, -1",
    "[!a-c], d, 1",
    "[^a-c], b, -1",
    "[]], ], 1",
    "[a-], -, 1",
    "[id], [id], 1",
    "[a, [a, 1",
    "\\*, *, 1",
    "\\*, a, -1",
    "**/x, x, 1",
    "**/x, a/b/x, 3",
    "**/x, x/a/x/b, 3",
    "a/**/b, a/b, 2",
    "a/*, a, -1",
    "a/*, a/b/c, 2",
    "A, a, -1"
  })
  void tellsHowManyNamesTheDeepestMatchCovers(String pattern, String path, int names) {
    assertThat(match(pattern, path)).isEqualTo(names);
  }

  @Test
  void agreesWithTheJdkOnRandomNames() {
    Random random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      String pattern = pick(random, "a", "b", "*", "?", "[ab]", "[!a]").replaceAll("\\*+", "*");
      String name = pick(random, "a", "b", "c");
      boolean expected =
          Path.of("").getFileSystem().getPathMatcher("glob:" + pattern).matches(Path.of(name));

      assertThat(match(pattern, name) == 1).as("%s on %s", pattern, name).isEqualTo(expected);
    }
  }

  @Test
  void hostileNamesCauseNoExponentialBacktracking() {
    assertThat(match("*a".repeat(40) + "b", "a".repeat(255))).isEqualTo(-1);
    assertThat(match("**/a/".repeat(40) + "b", "a/".repeat(500))).isEqualTo(-1);
  }

  @Test
  void escapedNameStandsForItselfAlone() {
    Random random = new Random(2);
    for (int round = 0; round < 2000; round++) {
      String name = pick(random, "a", "*", "?", "[", "]", "{", "}", ",", "\\", "!", "~", "$", " ");
      String escaped = Glob.escape(name);

      assertThat(Braces.expand(escaped)).containsExactly(escaped);
      assertThat(PathText.names(escaped)).map(Glob::literal).containsExactly(name);
    }
  }

  private static String pick(Random random, String... parts) {
    return random
        .ints(1 + random.nextInt(6), 0, parts.length)
        .mapToObj(i -> parts[i])
        .collect(Collectors.joining());
  }
}
