package dev.fence.rules.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import java.util.List;

/** Judges the input as the arguments of {@code ssh}, and as its remote command. Nothing is run. */
public final class SshFuzzer {
  private static final CommandRules RULES =
      CommandRules.of(
          CheckedSettings.EMPTY
              .with(Key.SSH_ALLOWED_HOSTS, List.of("*.test", "::1"))
              .with(Key.SSH_DENIED_HOSTS, "prod*.test")
              .with(Key.SSH_ALLOWED_COMMANDS, List.of("ls", "env", "tail -f"))
              .with(Key.SSH_DENIED_COMMANDS, "rm -rf"));

  private SshFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    var unused = allows(("ssh " + text).split(" ", -1));
    assertThat(allows("ssh", "--", "prod.test", text)).as("a denied host").isFalse();
    assertThat(allows("ssh", "--", "a.test", "id\n" + text)).as("an unlisted command").isFalse();
  }

  private static boolean allows(String... argv) {
    return RULES.checkLaunch(List.of(argv)).verdict().allowed();
  }
}
