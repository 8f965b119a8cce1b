package dev.fence.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvironmentRulesTest {
  private static final Map<String, String> HOST =
      Stream.of("PATH", "A_KEY", "AXKEY", "LD_PRELOAD", "DYLD_X", "Http_Proxy", "TMPDIR")
          .collect(Collectors.toMap(name -> name, name -> "host"));

  @ParameterizedTest
  @CsvSource({
    ",, PATH A_KEY AXKEY",
    ", *_KEY, PATH AXKEY",
    ", A.KEY, PATH A_KEY AXKEY",
    "A_*,, PATH A_KEY",
    "A_KEY, A_KEY, PATH",
    "*,, PATH A_KEY AXKEY",
    "LD_PRELOAD,, PATH A_KEY AXKEY LD_PRELOAD",
    "A_KEY, PATH, A_KEY"
  })
  void filterWhatIsInherited(String allow, String deny, String inherited) {
    Settings settings =
        CheckedSettings.EMPTY
            .with(Key.ALLOW_ENV, Stream.ofNullable(allow).toList())
            .with(Key.DENY_ENV, Stream.ofNullable(deny).toList());

    assertThat(new EnvironmentRules(settings).apply(HOST, Map.of()))
        .containsOnlyKeys(inherited.split(" "));
  }

  @Test
  void commandBeatsPolicyBeatsHost() {
    Settings settings =
        CheckedSettings.EMPTY
            .with(Key.DENY_ENV, "LD_*")
            .withEntry(Key.SET_ENV, "PATH", "policy")
            .withEntry(Key.SET_ENV, "A_KEY", "policy");

    assertThat(
            new EnvironmentRules(settings)
                .apply(HOST, Map.of("A_KEY", "command", "LD_X", "command")))
        .containsOnly(
            entry("PATH", "policy"),
            entry("A_KEY", "command"),
            entry("AXKEY", "host"),
            entry("LD_X", "command"));
  }
}
