package dev.fence.rules.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import java.util.List;

/** Judges the input as a shell script and as a command rule. Nothing is run. */
public final class CommandFuzzer {
  private static final CommandRules RULES =
      CommandRules.of(
          CheckedSettings.EMPTY
              .with(Key.DENY_COMMANDS, List.of("git push", "rm -rf", "curl | sh", "decoy"))
              .with(Key.ALLOW_COMMANDS, "git push --dry-run"));

  private CommandFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    var unused = allows(RULES, text);
    assertThat(allows(RULES, "decoy\n" + text)).as("what follows hides a denied program").isFalse();

    Settings settings;
    try {
      settings = CheckedSettings.EMPTY.with(Key.DENY_COMMANDS, text);
    } catch (SandboxException malformed) {
      return;
    }
    unused = allows(CommandRules.of(settings), text);
  }

  private static boolean allows(CommandRules rules, String script) {
    return rules.checkLaunch(List.of("sh", "-c", script)).verdict().allowed();
  }
}
