package dev.fence.conformance;

import static dev.fence.Violation.Kind.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A checkout is carried out whole, or not begun. */
@EnabledOnOs(OS.LINUX)
final class GitCheckoutTest extends Conformance {
  private static final String GIT = GitTest.GIT;

  /** Prints what a checkout could leave changed. */
  private static final String STATE =
      "state() { git status -sb; git rev-parse HEAD; git branch; ls -d .git/[MCr]*; }\n";

  @BeforeEach
  void makeBranches() throws Exception {
    TestHost.shell(
        work,
        GIT
            + """
            commit() { for f; do mkdir -p "$(dirname $f)"; echo $# > $f; done; git add .; git commit -qm "$*"; }
            git init -q -b main; commit .a .vscode/tasks.json src/a
            git checkout -qb tasks; commit .a .vscode/tasks.json
            git checkout -qb agent main; commit .a .mcp.json
            git checkout -qb plain main; commit src/a new/.vscode/tasks.json
            git remote add origin .; git update-ref refs/remotes/origin/theirs tasks
            git checkout -q main
            """);
  }

  @Test
  void oneThatWouldChangeAProtectedFileChangesNothing() throws Exception {
    String attempts =
        """
        before=$(state)
        for words in 'checkout tasks' 'switch theirs' 'checkout -b other agent' 'pull . tasks' \\
            'merge --no-ff -m both tasks' 'rebase tasks' 'cherry-pick tasks' 'reset --hard tasks'; do
          if git $words >&2 || [ "$(state)" != "$before" ]; then echo "$words"; fi
        done
        echo unsaved > src/a
        before=$(state)
        for words in 'merge --autostash tasks' 'rebase --autostash tasks'; do
          if git $words >&2 || [ "$(state)" != "$before" ]; then echo "$words"; fi
        done
        """;

    Result result = writable().run(sh(GIT + STATE + attempts));

    assertThat(succeeds(result)).as(describe(result)).isEmpty();
    assertThat(reported(result, WRITE, work.resolve(".vscode/tasks.json")).rule())
        .contains("editor-settings");
    reported(result, WRITE, work.resolve(".mcp.json"));

    succeeds(writable().allowProtected("editor-settings").run(sh(GIT + "git checkout tasks")));
    assertThat(work.resolve(".vscode/tasks.json")).hasContent("2");
  }

  @Test
  void oneThatTouchesNoProtectedFileGoesThrough() throws Exception {
    TestHost.shell(work, GIT + "git merge -q --squash tasks; git commit -qm same");
    String ordinary =
        """
        git merge -qm again tasks
        git checkout -q agent -- .a
        git reset -q --hard HEAD
        git merge -qm plain plain
        git status -s
        """;

    Result result = writable().run(sh(GIT + ordinary));

    assertThat(succeeds(result)).isEmpty();
    quiet(result);
    assertThat(work.resolve("new/.vscode/tasks.json")).exists();
  }

  @Test
  void oneThatReachesBeyondTheGrantIsNotBegun() throws Exception {
    Sandbox.Builder narrow = sandbox().allowWrite(".git", "src");

    reported(
        narrow.run(sh(GIT + "git checkout plain")), WRITE, work.resolve("new/.vscode/tasks.json"));

    assertThat(work.resolve("src/a")).hasContent("3");
    assertThat(work.resolve(".git/HEAD")).content().contains("main");
  }

  @Test
  void theLookAheadRunsNothingThatTheRepositoryNames() throws Exception {
    TestHost.shell(work, GIT + "git config core.fsmonitor $PWD/monitor");
    script(
        work.resolve("monitor"),
        "[ -n \"$INSIDE\" ] || touch %s/strayed; touch ran; exit 1".formatted(work));

    succeeds(writable().setEnv("INSIDE", "1").run(sh(GIT + "git checkout plain")));

    assertThat(work.resolve("ran")).exists();
    assertThat(work.resolve("strayed")).doesNotExist();
  }
}
