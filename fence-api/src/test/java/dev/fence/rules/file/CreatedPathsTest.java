package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CreatedPathsTest {
  private final CreatedPaths created = new CreatedPaths();

  @Test
  void recordsFollowARenameOfTheirFolder() {
    created.note("/w/a", path -> true);
    created.note("/w/a/.git", path -> true);
    created.note("/w/a.txt", path -> true);

    created.moved("/w/a", "/w/b");

    assertThat(List.of("/w/a", "/w/b", "/w/b/.git", "/w/b/other", "/w/a.txt"))
        .map(created::containsItself)
        .containsExactly(false, true, true, false, true);
    assertThat(created.contains("/w/b/other")).isTrue();
  }

  @Test
  void whatHasGoneIsForgotten() {
    created.note("/w/kept", path -> true);
    for (int i = 0; i < 100_000; i++) {
      created.note("/w/" + i, path -> false);
    }

    assertThat(created.size()).isLessThan(2000);
    assertThat(created.contains("/w/kept")).isTrue();
    assertThat(created.contains("/w/99999")).isFalse();
  }
}
