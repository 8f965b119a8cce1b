package dev.fence.rules.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandRulesPropertyTest {
  /** Scripts that run what replaces {@code @}, or its quoted form that replaces {@code %}. */
  private static final List<String> RUNNING =
      List.of(
          "true; @",
          "true && { @\n}",
          "( @\n) | cat",
          "echo \"$( @\n)\"",
          "x=$( @\n)",
          "if true; then @\nfi",
          "for i in 1; do @\ndone",
          "case a in b) :;; a) @\n;; esac",
          "sh -c %",
          "env A=1 nice sh -ec %",
          "eval %");

  private static final List<String> QUOTING = List.of("echo %", "x=%", "sh -c : %", ": a % b");

  private final CommandRules rules =
      CommandRules.of(
          CheckedSettings.EMPTY
              .with(Key.DENY_COMMANDS, List.of("decoy go", "a * -b c*d", "a | b"))
              .with(Key.SSH_ALLOWED_COMMANDS, "a"));

  @Test
  void aScriptIsRefusedExactlyWhenARealShellRunsTheCommand(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path decoy = Files.writeString(folder.resolve("decoy"), "#!/bin/sh\n: > ran\n");
    assertThat(decoy.toFile().setExecutable(true)).isTrue();
    Random random = new Random(1);
    for (int round = 0; round < 150; round++) {
      String script = "./decoy go";
      for (int layer = random.nextInt(5); layer >= 0; layer--) {
        List<String> forms = random.nextInt(5) == 0 ? QUOTING : RUNNING;
        String form = forms.get(random.nextInt(forms.size()));
        script =
            form.contains("@")
                ? form.replace("@", script)
                : form.replace("%", quote(script, random));
      }
      List<String> argv = List.of("/bin/sh", "-c", script);
      new ProcessBuilder(argv).directory(folder.toFile()).start().waitFor();
      assertThat(rules.checkLaunch(argv).verdict().allowed())
          .as(script)
          .isEqualTo(!Files.deleteIfExists(folder.resolve("ran")));
    }
  }

  private static String quote(String text, Random random) {
    return random.nextBoolean()
        ? "'" + text.replace("'", "'\\''") + "'"
        : '"' + text.replaceAll("[$`\"\\\\]", "\\\\$0") + '"';
  }

  @Test
  void noTextBreaksTheCheckOrHidesAnEarlierLine() {
    String[] pieces =
        ("$(,$((,),)),(,${,},`,',\",$',\\,\n, , ,;,;;,&,|,<<,<,>,#,=,case ,in ,esac,for ,sh -c ,env ,"
                + "ssh ,-o,-J,-L,-,--,find -exec ,a,b,x,:,[,@,function ")
            .split(",", -1);
    Random random = new Random(2);
    for (int round = 0; round < 10_000; round++) {
      StringBuilder noise = new StringBuilder();
      for (int i = random.nextInt(14); i > 0; i--) {
        noise.append(pieces[random.nextInt(pieces.length)]);
      }
      assertThat(rules.checkLaunch(List.of("sh", "-c", "decoy go\n" + noise)).verdict().rule())
          .as("%s", noise)
          .isEqualTo("denyCommand(decoy go)");
    }
  }
}
