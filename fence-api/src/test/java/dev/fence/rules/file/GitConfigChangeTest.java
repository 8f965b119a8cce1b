package dev.fence.rules.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class GitConfigChangeTest {
  private static final String OLD =
      """
      [core]
      \tbare = false
      [alias]
      \tlg = "!git log \\
        --oneline" ; a comment \\
      [remote "origin"]
      \turl = https://git.example/a.git
      """;

  private static boolean allows(String after) {
    FileRules files =
        new FileRules(
            CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "/w"),
            new PathContext("/w", "/home/me", List.of(), PathContext.TempSpace.PRIVATE));
    return new GitConfigChange(files, "/w/.git")
        .check(OLD.getBytes(UTF_8), after.getBytes(UTF_8))
        .allowed();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[branch \"a/b.c\"]\n\tremote = origin\n\tmerge = refs/heads/a",
        "[remote \"b\"]\r\n\turl = git@git.example:b.git\r\n",
        "[remote \"b\"]\nurl = ../b.git",
        "[remote \"b\"]\nurl = file:///srv/b.git",
        "[USER] Name = \"Zoë # [core] pager = x\"",
        "# [core] pager = x"
      })
  void harmlessKeysPass(String added) {
    assertThat(allows(OLD + added)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[core]\nhooksPath = x",
        "[user] [core] pager = x",
        "[user]\nname = a # \\\n[core]\npager = x",
        "[user]\nname = \"a\n[core]\npager = x\"",
        "[user]\nname = a\\\\\n[core]\npager = x",
        "[user]\nname = a\r[core]\rpager = x\n[core]\rpager = x",
        "[branch \"x\0\"]\nmerge = a",
        "[color.x]\n[include]\npath = x",
        "[remote.origin]\nproxy = x",
        "[remote \"b\"]\nurl = ext::sh",
        "[remote \"b\"]\nurl = helper://a",
        "[remote \"b\"]\nurl = ssh://-oProxyCommand=x/a",
        "[remote \"b\"]\nurl = \"e\"xt::sh",
        "[remote \"b\"]\nurl = planted",
        "[remote \"b\"]\nurl = a/../../b",
        "[remote \"b\"]\nurl = ~/w",
        "[branch \"a\"]\nremote = planted",
        "[submodule \"a\"]\nupdate = !x"
      })
  void whatCouldRunAProgramIsRefused(String added) {
    assertThat(allows(OLD + added)).isFalse();
  }

  @Test
  void aGuardedKeyCannotBeRemovedOrSwallowed() {
    assertThat(allows(OLD.replace("\tbare = false\n", ""))).isFalse();
    assertThat(allows(OLD.replace("\tbare", "\teol = \\\n\tbare"))).isFalse();
  }

  @Test
  void aLongValueIsRead() {
    assertThat(allows(OLD + "[user]\nname = " + "a\"b\"".repeat(200_000))).isTrue();
  }
}
