package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Violation;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Git works inside as it does outside, short of its hooks and configuration. */
final class GitTest extends Conformance {
  static final String GIT =
      """
      set -e
      export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=Test GIT_COMMITTER_NAME=Test EMAIL=test@example.com
      """;

  private String onHost(Path directory, String script) throws Exception {
    return TestHost.shell(directory, GIT + script);
  }

  private void repositoryIn(Path directory) throws Exception {
    file(directory.resolve("app/.vscode/settings.json"), "{}");
    file(directory.resolve("app/.bashrc"), "");
    onHost(directory, "git init -q -b main; git add -A; git commit -qm first");
  }

  @Test
  void statusIsTheSameInsideAndOutsideAndCommitWorks() throws Exception {
    repositoryIn(work);
    file(work.resolve("untracked"), "");
    String status = "git status --porcelain --ignored; echo end";
    String before = onHost(work, status);
    Sandbox.Builder builder = writable().denyWrite("**/.env", "absent").denyRead("hidden");

    SandboxedProcess process =
        start(builder, sh(GIT + status + "; read go; git add -A; git commit -qm second"));

    assertThat(Processes.readUntil(process, "end")).isEqualTo(before);
    assertThat(onHost(work, status)).isEqualTo(before);
    Processes.proceed(process);
    succeeds(process.result());
    quiet(process.result());
    assertThat(onHost(work, "git show --name-only --format=; " + status))
        .isEqualTo("untracked\nend");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void gitDoesWithoutSettingsThatItMayNotRead() throws Exception {
    repositoryIn(work);
    Path settings = file(outside.resolve(".gitconfig"), "[user]\nname = Known\n");
    Command ask =
        sh("git status -s && git config --default none user.name")
            .environment("HOME", outside.toString());

    assertThat(succeeds(writable().denyRead(settings).run(ask))).isEqualTo("none");
    assertThat(succeeds(writable().defaultDenyRead().run(ask))).isEqualTo("none");
    assertThat(succeeds(writable().run(ask))).isEqualTo("Known");
  }

  @Test
  void initCloneAndCheckoutSurviveTheProtections() throws Exception {
    repositoryIn(outside);
    String script =
        """
        git init -q fresh
        git -C fresh config user.name Test
        git clone -q ../outside clone
        cd clone
        git checkout -q -b hooks
        git rm -qr app
        git commit -qm removed
        git checkout -q main
        """;

    succeeds(writable().run(sh(GIT + script)));

    assertThat(work.resolve("clone/app/.vscode/settings.json")).hasContent("{}");
  }

  @Test
  void initAndCloneWorkInTheGrantedFolderItself() throws Exception {
    repositoryIn(outside);
    Path empty = folder(root.resolve("empty"));

    succeeds(writable().run(sh(GIT + "git init -q; echo > a; git add a; git commit -qm first")));
    succeeds(sandbox().allowWrite(empty).run(sh(GIT + "git clone -q ../outside ../empty")));
  }

  @Test
  void configurationOfAnExistingRepositoryNeedsAllowGitConfig() throws Exception {
    repositoryIn(work);
    Command configure = sh(GIT + "git config core.editor changed");

    reported(fails(writable().run(configure)), Violation.Kind.WRITE, work.resolve(".git/config"));

    succeeds(writable().allowGitConfig().run(configure));
    Acts.of("write('.git/hooks/pre-commit')").refusedIn(writable().allowGitConfig());
  }

  @Test
  void oneOptionMakesCommitWorkInASubfolderAndInASubmodule() throws Exception {
    repositoryIn(outside);
    repositoryIn(work);
    onHost(work, "git -c protocol.file.allow=always submodule -q add ../outside part");
    Command commit = sh(GIT + "echo > new; git add new; git commit -qm second");
    Path git = work.resolve(".git");

    for (Map.Entry<String, Path> own :
        Map.of("app", git, "part", git.resolve("modules/part")).entrySet()) {
      Sandbox.Builder builder =
          sandbox().workingDirectory(work.resolve(own.getKey())).allowWrite(".");
      fails(builder.run(commit));
      succeeds(builder.allowGitDirectory().run(commit));
      Acts.of(
              "write('" + own.getValue() + "/hooks/pre-commit')",
              "write('" + own.getValue() + "/config')",
              "write('../.gitmodules')")
          .refusedIn(builder);
    }
  }

  @Test
  void oneOptionMakesCommitWorkInALinkedWorktree() throws Exception {
    repositoryIn(outside);
    onHost(outside, "git worktree add -q -b side ../work");
    Command commit = sh(GIT + "echo > new; git add -A; git commit -qm second");

    fails(writable().run(commit));
    succeeds(writable().allowGitWorktree().run(commit));

    assertThat(onHost(outside, "git log --format=%s side")).isEqualTo("second\nfirst");
    Acts.of(
            "write('../outside/.git/hooks/pre-commit')",
            "write('../outside/.git/config')",
            "write('../outside/.git/worktrees/work/commondir')",
            "write('../outside/checked-out')",
            "write('.git')")
        .refusedIn(writable().allowGitWorktree());
  }
}
