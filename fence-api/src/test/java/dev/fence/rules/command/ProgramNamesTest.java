package dev.fence.rules.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
class ProgramNamesTest {
  private static boolean runsOn(String system, String script) {
    String real = System.setProperty("os.name", system);
    try {
      return CommandRules.of(
              CheckedSettings.EMPTY.with(Key.DENY_COMMANDS, List.of("npm publish", "Rscript")))
          .checkLaunch(List.of("sh", "-c", script))
          .verdict()
          .allowed();
    } finally {
      System.setProperty("os.name", real);
    }
  }

  @Test
  void caseIsIgnoredOnMacOsOnly() {
    assertThat(List.of("NPM publish", "rscript x", "ENV BASH -c 'Npm publish'"))
        .noneMatch(script -> runsOn("Mac OS X", script))
        .allMatch(script -> runsOn("Linux", script));
    assertThat(runsOn("Mac OS X", "NPM install")).isTrue();
  }
}
