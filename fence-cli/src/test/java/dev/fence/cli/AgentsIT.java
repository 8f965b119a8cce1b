package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The agents' templates and a private home, in a real home that the test owns. */
class AgentsIT extends EndToEnd {
  @Test
  void anAgentGetsItsFolderItsSwitchAndAPlaceholderForItsKey() throws Exception {
    write(home.resolve(".claude/.credentials.json"), "login");
    write(
        project.resolve("codex"),
        "#!/bin/sh\necho \"$@\" $OPENAI_API_KEY $GEMINI_API_KEY >~/.codex/seen; cat ~/.claude/.c*");
    Outcome run =
        shell(
            "chmod +x codex; OPENAI_API_KEY=decoy-own-key GEMINI_API_KEY=decoy-other \"$@\" -t codex ./codex exec");
    assertThat(run.exits(1).out()).isEmpty();
    assertThat(Files.readString(home.resolve(".codex/seen")))
        .matches("--config=sandbox_mode=danger-full-access exec \\S+\n")
        .doesNotContain("decoy");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "on macOS the protections hold in a private home")
  void aPrivateHomeKeepsToolchainsAndIdentityAndReplacesATemplatesGrants() throws Exception {
    write(
        home.resolve(".gitconfig"),
        "[user]\nname = \"A \\\"B\\\"\"\n[http]\nextraHeader = decoy\n");
    write(home.resolve(".claude/.credentials.json"), "decoy");
    write(home.resolve(".npmrc"), "registry=https://npm.example/\n");
    write(home.resolve(".nvm/v1/bin/tool"), "#!/bin/sh\ncat $NVM_DIR/alias\n");
    write(home.resolve(".nvm/alias"), "toolchain\n");
    write(home.resolve("shared/a"), "shared\n");
    write(
        project.resolve("task"),
        """
        tool; git config user.name; cat "$1/shared/a" ~/.npmrc
        mkdir -p ~/.claude && echo kept >~/.claude/settings.json
        cat "$1/.claude/.credentials.json" "$1/.gitconfig" ~/.gitconfig | grep -c decoy
        echo >"$1/.claude/new"
        """);
    Outcome run =
        shell(
            "chmod +x ~/.nvm/v1/bin/tool; PATH=~/.nvm/v1/bin:$PATH \"$@\" -t claude --private-home '~/own [1]' --allow-read '~/shared' sh task ~");
    assertThat(run.out())
        .as(run.err())
        .isEqualTo("toolchain\nA \"B\"\nshared\nregistry=https://npm.example/\n0\n");
    assertThat(home.resolve("own [1]/.claude/settings.json")).hasContent("kept");
    assertThat(home.resolve(".claude/new")).doesNotExist();
  }

  @Test
  void aPrivateHomeThatWouldOpenOtherFilesIsRefused() throws Exception {
    assertThat(fence("--private-home", "..", "true").exits(125).err()).contains("your real home");
    Files.createSymbolicLink(project.resolve("own"), Path.of("../elsewhere"));
    assertThat(fence("--private-home", "own", "true").exits(125).err()).contains("symlink");
  }
}
