package dev.fence.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import java.util.List;
import org.junit.jupiter.api.Test;

class SettingsTest {
  private static final Settings PARENT =
      CheckedSettings.EMPTY
          .with(Key.DENY_READ, List.of("a", "b"))
          .with(Key.ALLOW_PTY, true)
          .with(Key.USE_DEFAULT_COMMANDS, true)
          .with(Key.TIMEOUT, "1s")
          .withEntry(Key.SET_ENV, "A", "parent")
          .withEntry(Key.SET_ENV, "B", "parent")
          .withEntry(Key.IGNORE_VIOLATIONS, "*", "x");

  @Test
  void listsAppendFlagsOrAndOtherValuesAreOverridden() {
    Settings child =
        CheckedSettings.EMPTY
            .with(Key.DENY_READ, List.of("b", "c"))
            .with(Key.ALLOW_PTY, false)
            .with(Key.USE_DEFAULT_COMMANDS, false)
            .with(Key.TIMEOUT, "2s")
            .withEntry(Key.SET_ENV, "A", "child")
            .withEntry(Key.IGNORE_VIOLATIONS, "*", "y");

    Settings merged = PARENT.extendedBy(child);

    assertThat(merged.list(Key.DENY_READ)).containsExactly("a", "b", "c");
    assertThat(merged.flag(Key.ALLOW_PTY)).isTrue();
    assertThat(merged.flag(Key.USE_DEFAULT_COMMANDS, true)).isFalse();
    assertThat(merged.text(Key.TIMEOUT)).contains("2s");
    assertThat(merged.map(Key.SET_ENV)).containsOnly(entry("A", "child"), entry("B", "parent"));
    assertThat(merged.listMap(Key.IGNORE_VIOLATIONS)).containsOnly(entry("*", List.of("x", "y")));
  }

  @Test
  void areValuesThatNoChangeAlters() {
    assertThat(PARENT.without(Key.TIMEOUT).has(Key.TIMEOUT)).isFalse();
    assertThat(PARENT.with(Key.DENY_READ, "c")).isNotEqualTo(PARENT);

    assertThat(PARENT.text(Key.TIMEOUT)).contains("1s");
    assertThat(CheckedSettings.EMPTY.extendedBy(PARENT))
        .isEqualTo(PARENT)
        .hasSameHashCodeAs(PARENT);
  }
}
