package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RealPathTest {
  private static final Map<String, String> LINKS =
      Map.of("/w/abs", "/x/y", "/w/rel", "../z", "/w/chain", "abs", "/w/loop", "loop");

  private static RealPath walk(String path) {
    return RealPath.walk("/w", path, (at, last) -> LINKS.get(at));
  }

  @ParameterizedTest
  @CsvSource({
    "a/./b, /w/a/b",
    "abs/f, /x/y/f",
    "rel, /z",
    "chain/f, /x/y/f",
    "abs/.., /x",
    "../../.., /"
  })
  void resolvesAsTheKernelDoes(String path, String real) {
    assertThat(walk(path).path()).isEqualTo(real);
  }

  @Test
  void remembersTheSpellingsOnTheWay() {
    assertThat(walk("chain/f").aliases()).containsExactly("/w/chain/f", "/w/abs/f");
  }

  @Test
  void loopHasNoAnswer() {
    assertThat(walk("loop/f")).isNull();
  }
}
