package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtectedPathsTest {
  private final PathContext around =
      new PathContext("/", "/", List.of(), PathContext.TempSpace.PRIVATE);
  private final ProtectedPaths paths = new ProtectedPaths(CheckedSettings.EMPTY, around);

  private BuiltIn covering(String path) {
    return paths.covering(path, FileRules.Shape.OTHER, null);
  }

  @ParameterizedTest
  @CsvSource({
    "/w/.bashrc, SHELL_STARTUP",
    "/w/a/.config/fish/conf.d/x, SHELL_STARTUP",
    "/w/.config/other,",
    "/w/.bashrc.bak,",
    "/w/.git/hooks/pre-commit, GIT_HOOKS",
    "/w/.git, GIT_HOOKS",
    "/w/.git/config, GIT_CONFIG",
    "/w/.git/modules/a/b/config, GIT_CONFIG",
    "/w/.git/worktrees/x/commondir, GIT_CONFIG",
    "/w/.git/index,",
    "/w/.git/refs/heads/config,",
    "/w/.git/modules/a/refs/heads/hooks,",
    "/w/src/hooks/use.js,",
    "/w/.idea/x.xml, EDITOR_SETTINGS",
    "/w/.claude/hooks/x, AGENT_SETTINGS",
    "/w/.claude/notes,",
    "/w/fence.json, POLICY_FILE",
    "/w/node_modules/p/.vscode/settings.json,"
  })
  void coverWhatTheHostWouldExecute(String path, BuiltIn expected) {
    assertThat(covering(path)).isEqualTo(expected);
  }

  @Test
  void spareTreesThatACommandCreatedUntilAnOldFolderTakesTheirPlace() {
    paths.created().note("/w/clone", path -> true);

    assertThat(covering("/w/clone/sub/.git/config")).isNull();
    assertThat(covering("/w/clone2/.git/config")).isEqualTo(BuiltIn.GIT_CONFIG);

    paths.created().note("/w/clone", path -> false);
    assertThat(covering("/w/clone/sub/.git/config")).isEqualTo(BuiltIn.GIT_CONFIG);
  }

  @Test
  void creatingAProtectedFolderDoesNotFreeIt() {
    paths.created().note("/w/.claude", path -> true);

    assertThat(covering("/w/.claude/settings.json")).isEqualTo(BuiltIn.AGENT_SETTINGS);
  }

  @Test
  void liftingOneLeavesTheOthers() {
    ProtectedPaths lifted =
        new ProtectedPaths(CheckedSettings.EMPTY.with(Key.ALLOW_PROTECTED, "git-hooks"), around);

    assertThat(lifted.covering("/w/.git/hooks/x", FileRules.Shape.OTHER, null)).isNull();
    assertThat(lifted.covering("/w/.git/config", FileRules.Shape.OTHER, null))
        .isEqualTo(BuiltIn.GIT_CONFIG);
  }

  @Test
  void bareRepositoryIsKnownByItsContents(@TempDir Path bare) throws IOException {
    Files.createDirectory(bare.resolve("hooks"));
    assertThat(paths.existingIn(bare.toString())).isEmpty();

    Files.createDirectory(bare.resolve("objects"));
    Files.createFile(bare.resolve("HEAD"));

    assertThat(paths.existingIn(bare.toString()))
        .containsOnly(entry(bare + "/hooks", BuiltIn.GIT_HOOKS));
  }

  @Test
  void aFileThatACommandIsJustPuttingInPlaceIsNotTakenForTheHosts(@TempDir Path work)
      throws Exception {
    Path git = Files.createDirectory(work.resolve(".git"));
    String config = Files.createFile(git.resolve("config")).toString();
    paths.created().note(git.toString(), path -> true);

    try (PathClaims.Claim renaming = paths.claims().claim(List.of(config))) {
      assertThat(paths.existingIn(work.toString())).isEmpty();
    }
    assertThat(paths.existingIn(work.toString())).containsOnlyKeys(config);
  }
}
