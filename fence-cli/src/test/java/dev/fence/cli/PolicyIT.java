package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Policy;
import dev.fence.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class PolicyIT extends EndToEnd {
  private static String allowing(String host) {
    return "{\"network\": {\"allowedDomains\": [\"" + host + "\"]}}";
  }

  @Test
  void theNearestProjectFileComesBeforeTheUsersOwnAndFlagsBeforeBoth() throws Exception {
    write(home.resolve(".config/fence/fence.json"), allowing("user.test"));
    assertThat(fence("config", "show").exits(0).out()).contains("user.test");

    Path above = write(root.resolve("fence.jsonc"), allowing("project.test"));
    Outcome found = fence("config", "show").exits(0);
    assertThat(found.out()).contains("project.test").doesNotContain("user.test");
    assertThat(found.err()).contains("using " + above);

    write(project.resolve("named.json"), "{\"extends\": \"git-readonly\", \"alowPty\": true}");
    Outcome named = fence("config", "show", "--settings", "named.json").exits(0);
    assertThat(Policy.parse(named.out())).isEqualTo(Policy.template("git-readonly"));
    assertThat(named.err()).contains("template git-readonly", "named.json:1", "allowPty");
  }

  @Test
  void flagsMeanWhatTheBuilderCallsDo() throws Exception {
    String flags =
        "config show --allow-write a --deny-write b --allow-read c --deny-read d --allow-domain"
            + " e.test --deny-domain f.test --allow-local-port 81 --deny-command g --allow-command"
            + " h --set-env I=j=k --timeout 5s --processes 7 --cpus .5 --memory 1000000000";
    Policy expected =
        Sandbox.builder()
            .allowWrite("a")
            .denyWrite("b")
            .allowRead("c")
            .denyRead("d")
            .allowDomain("e.test")
            .denyDomain("f.test")
            .allowLocalPort(81)
            .denyCommand("g")
            .allowCommand("h")
            .setEnv("I", "j=k")
            .timeout(Duration.ofSeconds(5))
            .limitProcesses(7)
            .limitCpus(0.5)
            .limitMemory(1_000_000_000)
            .toPolicy();
    assertThat(Policy.parse(fence(flags.split(" ", -1)).exits(0).out())).isEqualTo(expected);
  }

  @Test
  void checkGivesTheVerdictAndTheRule() throws Exception {
    assertThat(fence("check", "write", "x", "--allow-write", ".").exits(0).out())
        .startsWith("allowed by allowWrite(");
    assertThat(fence("--deny-read", "x", "check", "read", "x/y").exits(1).out())
        .startsWith("denied by denyRead(x)");
    fence("check", "host", "https://a.test/x", "--allow-domain", "a.test:443").exits(0);
    fence("check", "host", "a.test:22", "--allow-domain", "a.test:443").exits(1);
    assertThat(fence("check", "command", "-t", "code", "--", "git", "-C", "x", "push").out())
        .startsWith("denied by denyCommand(git push");
  }

  @Test
  void importListsWhatItSkipsAndReplacesNoFileUnasked() throws Exception {
    write(
        home.resolve(".claude/settings.json"),
        "{\"permissions\": {\"ask\": [\"Bash(git push:*)\"], \"deny\": [\"WebSearch\"]}}");
    Outcome printed = fence("import", "--claude").exits(0);
    assertThat(printed.out()).contains("\"extends\": \"code\"", "git push");
    assertThat(printed.err()).contains("WebSearch");

    Path saved = home.resolve(".config/fence/fence.json");
    fence("import", "--claude", "--save", "--no-extend").exits(0);
    assertThat(saved).content().contains("git push").doesNotContain("extends");
    List<String> again = command("import", "--claude", "--save", "--extend", "maven");
    finish(inProject(again), "").exits(125);
    assertThat(saved).content().doesNotContain("maven");
    finish(inProject(again), "y\n").exits(0);
    assertThat(Policy.load(saved).chain()).contains("template maven");
  }

  @Test
  void theCommandDescribesItself() throws Exception {
    assertThat(fence("--version").exits(0).out()).matches("fence \\d+\\.\\d+\\.\\d+\\S*\n");
    assertThat(fence("--list-templates").exits(0).out()).contains(Policy.templateNames());
    assertThat(fence("--help").exits(0).out()).contains("--allow-write", "learn", "124 timeout");
    assertThat(fence("completion", "fish").exits(0).out()).contains("-l allow-domain -r");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the bash of macOS is too old")
  void bashCompletesTemplateNames() throws Exception {
    String script =
        """
        "$@" completion bash > completion && bash -c '. ./completion
          COMP_WORDS=(fence -t mav) COMP_CWORD=2 COMP_LINE="fence -t mav"
          _complete_fence 2>/dev/null; echo "${COMPREPLY[@]}"'
        """;
    assertThat(shell(script).exits(0).out().strip()).isEqualTo("maven");
  }
}
