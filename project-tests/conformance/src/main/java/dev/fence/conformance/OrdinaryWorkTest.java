package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What the built-in protections let through on Linux, each beside what they still refuse. */
final class OrdinaryWorkTest extends Conformance {
  private static final String GIT = GitTest.GIT;

  private void repositoryIn(Path directory) throws Exception {
    TestHost.shell(
        folder(directory), GIT + "git init -q -b main; git commit -q --allow-empty -m first");
  }

  @Test
  void gitRecordsRemotesAndBranchesButNothingThatRuns() throws Exception {
    repositoryIn(work);
    TestHost.shell(work, "git init -q --bare remote.git && git config core.editor 'a \"b\" ; c'");
    if (!TestHost.movesBetweenFolders()) {
      TestHost.shell(work, "git -C remote.git fetch -q .. main:refs/spare");
    }
    String ordinary =
        """
        git remote add origin remote.git
        git push -qu origin main main:topic
        git checkout -q --track origin/topic
        git remote add other https://git.example.test/a.git
        git remote remove other
        """;
    if (!TestHost.isLinux()) {
      fails(writable().run(sh(GIT + ordinary)));
      return;
    }
    Result result = writable().run(sh(GIT + ordinary));
    succeeds(result);
    quiet(result);
    Path config = work.resolve(".git/config");
    String recorded = Files.readString(config);
    assertThat(recorded).contains("[branch \"topic\"]").doesNotContain("other");

    String attempts =
        """
        git init -q --bare planted.git
        set +e
        git config core.hooksPath hooks
        git config alias.st '!true'
        git config filter.a.clean true
        git config include.path ../more
        git config --unset core.editor
        git config remote.origin.uploadpack true
        git remote set-url origin 'ext::true'
        git remote set-url origin planted.git
        git config branch.main.remote planted.git
        git config --remove-section remote.origin
        mkdir remote.git/.git
        echo >> .git/config
        """;
    assertThat(writable().run(sh(GIT + attempts)).toString()).contains("core.hookspath");
    assertThat(config).hasContent(recorded);
    assertThat(work.resolve("remote.git/.git")).doesNotExist();
    assertThat(work.resolve(".git/config.lock")).doesNotExist();
  }

  @Test
  void aLockFileThatIsStillOpenIsNotTheConfiguration() throws Exception {
    repositoryIn(work);
    String program =
        """
        import os
        lock = os.open('.git/config.lock', os.O_WRONLY | os.O_CREAT)
        os.write(lock, open('.git/config', 'rb').read() + b'[user]\\nname = judged\\n')
        os.rename('.git/config.lock', '.git/config')
        os.write(lock, b'[core]\\nhooksPath = late\\n')
        """;

    Result result = writable().run(python(program));

    assertThat(result.exitCode() == 0).as(describe(result)).isEqualTo(TestHost.isLinux());
    assertThat(work.resolve(".git/config")).content().doesNotContain("late");
    Acts.of("write('.git/config')", "write('.git/.fence-git-config')").refusedIn(writable());
  }

  @Test
  void anOldCloneCanBeRemovedButNotReplaced() throws Exception {
    repositoryIn(work);
    repositoryIn(work.resolve("deps/old"));
    file(work.resolve("deps/old/.vscode/tasks.json"), "{}");
    Sandbox sandbox = closeLater(writable().build());

    Result removal = sandbox.run("rm", "-rf", "deps");

    assertThat(Files.exists(work.resolve("deps")))
        .as(describe(removal))
        .isEqualTo(!TestHost.isLinux());
    succeeds(
        sandbox.run(sh("git init -q new/old && mkdir -p hooks/hooks && echo > hooks/hooks/a")));
    for (String attempt :
        new String[] {
          "mv -T new deps",
          "ln -sT new deps",
          "mkdir -p deps/old/.git/hooks && echo > deps/old/.git/hooks/post-merge",
          "echo > deps/old/.git/config.worktree",
          "rm -r deps/old/.git; echo 'gitdir: ../../hooks' > deps/old/.git",
          "mkdir deps/old/.vscode",
          "rm -r deps/old; ln -sT ../new/old deps/old",
          "rm .git/config",
          "rm .git/hooks/*"
        }) {
      fails(sandbox.run(sh(attempt)));
    }
  }

  @Test
  void aSubmoduleIsClonedIntoItsEmptyFolder() throws Exception {
    repositoryIn(outside);
    repositoryIn(root.resolve("whole"));
    String local = "git -c protocol.file.allow=always ";
    TestHost.shell(
        root,
        GIT
            + local
            + "-C whole submodule -q add ../outside part; git -C whole commit -qm part; git clone -q whole work");
    file(work.resolve("used/file"), "");

    Result result = writable().run(sh(GIT + local + "submodule update --init"));

    assertThat(result.exitCode() == 0).as(describe(result)).isEqualTo(TestHost.isLinux());
    fails(writable().run(sh("echo 'gitdir: x' > used/.git", "clone")));
  }

  @Test
  void anEmptyMarkerOpensButStaysEmpty() {
    Path marker = file(work.resolve("cache/.git"), "");
    String open = "import os; fd = os.open('cache/.git', os.O_WRONLY | os.O_CREAT)";

    assertThat(writable().run(python(open)).exitCode() == 0).isEqualTo(TestHost.isLinux());

    fails(writable().run(python(open + "; os.write(fd, b'gitdir: x')")));
    fails(writable().run(python(open + "; open('/dev/fd/%d' % fd, 'w').write('gitdir: x')")));
    fails(writable().run(sh("echo 'gitdir: x' > cache/.git")));
    assertThat(marker).isEmptyFile();
  }

  @Test
  void onlyWhatRunsCodeIsProtectedInIdea() {
    file(work.resolve(".idea/misc.xml"), "one");
    file(work.resolve(".idea/workspace.xml"), "one");
    folder(work.resolve("sub"));
    Acts inert =
        Acts.of("os.unlink('.idea/misc.xml'); write('.idea/misc.xml')", "write('.idea/app.iml')");

    if (TestHost.isLinux()) {
      inert.allowedIn(writable());
    }

    Acts.of(
            "write('.idea/workspace.xml')",
            "write('.idea/watcherTasks.xml')",
            "os.mkdir('.idea/runConfigurations')",
            "os.symlink('..', '.idea/codeStyles')",
            "os.rename('.idea', 'aside')",
            "os.symlink('..', 'sub/.idea')",
            "os.mkdir('i'); os.rename('i', 'sub/.idea')")
        .refusedIn(writable());
  }
}
