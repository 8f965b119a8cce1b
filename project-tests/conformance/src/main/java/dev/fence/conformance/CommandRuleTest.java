package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Command rules, before launch and at every exec. Dangerous names are only ever given to decoys.
 */
final class CommandRuleTest extends Conformance {
  /** Runs its arguments from a JVM. */
  static final class Spawn {
    public static void main(String[] args) throws Exception {
      System.exit(new ProcessBuilder(args).inheritIO().start().waitFor());
    }
  }

  private Path decoy(String name) throws IOException {
    return script(work.resolve(name), "echo ran");
  }

  /** Puts commands where the check before launch cannot see them. */
  private Command hidden(String commands) throws IOException {
    return Command.of(script(Files.createTempFile(work, "step", ""), commands).toString());
  }

  /** Makes the clone "x" of a bare repository, one commit ahead of it. */
  private void repository() throws Exception {
    TestHost.shell(
        work,
        """
        git init -q --bare -b main origin.git
        git init -q -b main x && cd x
        git config user.name test && git config user.email test@example.com
        git config commit.gpgsign false && git remote add origin ../origin.git
        echo 1 > file && git add file && git commit -qm one && git push -qu origin main
        echo 2 > file && git commit -qam two
        """);
  }

  private String lastPushed() throws Exception {
    return TestHost.shell(work, "git -C origin.git log -1 --format=%s");
  }

  private static void assertRefused(Result result, String rule) {
    assertThat(fails(result).violations())
        .as(describe(result))
        .anyMatch(v -> v.kind() == Violation.Kind.COMMAND && v.rule().equals(rule));
    assertThat(result.stdout()).doesNotContain("ran");
  }

  @Test
  void aDeniedCommandLineStartsNothingAndQuotedTextIsNoCommand() throws Exception {
    decoy("tool");
    Sandbox sandbox = closeLater(writable().denyCommand("tool go").build());
    String script = "touch started && echo $(env A=1 ./tool go)";
    Result refused = sandbox.run(Command.shell(script));
    assertThat(refused.exitCode()).isEqualTo(126);
    reported(refused, Violation.Kind.COMMAND, "./tool go");
    assertThat(work.resolve("started")).doesNotExist();
    assertThat(sandbox.checkCommand(script).rule()).isEqualTo("denyCommand(tool go)");

    assertThat(succeeds(sandbox.run(Command.shell("./tool 'a; tool go'")))).isEqualTo("ran");
    assertThat(succeeds(writable().run(Command.shell(script)))).isEqualTo("ran");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void gitPushIsRefusedFromEveryDescendant() throws Exception {
    repository();
    TestHost.shell(work, "git -C x config alias.ship push; ln -s \"$(command -v git)\" other");
    Sandbox sandbox = closeLater(writable().denyCommand("git push").build());
    List<Command> pushes =
        List.of(
            Command.of("git", "-C", "x", "push"),
            hidden("cd x && git push"),
            hidden("./other -C x push"),
            hidden("cd x && \"$(git --exec-path)/git-push\""),
            Command.of("git", "-C", "x", "ship"),
            python("import subprocess; subprocess.run(['git', 'push'], cwd='x', check=True)"),
            python(
                "import os, shutil; os.execve(os.open(shutil.which('git'), os.O_RDONLY),"
                    + " ['ls', '-C', 'x', 'push'], os.environ)"),
            java(Spawn.class, "git", "-C", "x", "push"));
    for (Command push : pushes) {
      assertRefused(sandbox.run(push), "denyCommand(git push)");
    }
    assertThat(lastPushed()).isEqualTo("one");

    // A push of new objects moves them between folders, which Landlock ABI 1 cannot allow.
    TestHost.shell(work, "git -C origin.git fetch -q ../x main:refs/spare");
    Sandbox.Builder excepted = writable().denyCommand("git push").allowCommand("git push origin");
    succeeds(excepted.run(hidden("git -C x push origin")));
    assertThat(lastPushed()).isEqualTo("two");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anyOneOfAProgramsNamesIsEnoughForItsRule() throws Exception {
    TestHost.shell(
        work,
        "cp /bin/echo other; ln -s other tool; mkdir real; cp other real/tool; ln -s real/tool link");
    Sandbox sandbox = closeLater(writable().denyCommand("tool").build());
    for (String exec :
        List.of(
            "-a other ./tool",
            "./link",
            "-a tool ./other",
            "-a -tool ./other",
            "-a /bin/tool ./other")) {
      Command command = hidden("bash -c 'exec " + exec + " ran'");
      assertRefused(sandbox.run(command), "denyCommand(tool)");
      assertThat(succeeds(writable().run(command))).isEqualTo("ran");
    }
    assertThat(succeeds(sandbox.run(hidden("./other ran")))).isEqualTo("ran");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void gitsOwnStepsSurviveRulesThatItsHooksAndAliasesDoNot() throws Exception {
    repository();
    TestHost.shell(
        work, "cd x; git push -q; git reset -q --hard HEAD~; git config alias.undo reset");
    script(work.resolve("x/.git/hooks/pre-commit"), "exec git reset");
    Sandbox sandbox = closeLater(writable().denyCommand("git merge", "git reset").build());
    Result steps =
        sandbox.run(hidden("cd x && git pull -q && echo 3 > file && git stash -q && cat file"));
    assertThat(succeeds(steps)).isEqualTo("2");
    assertThat(serious(steps)).isEmpty();
    succeeds(sandbox.run("git", "-C", "x", "worktree", "add", "../tree"));
    assertThat(work.resolve("tree/file")).hasContent("2");

    assertRefused(sandbox.run(hidden("git -C x merge main")), "denyCommand(git merge)");
    for (String detour :
        List.of("undo", "commit --allow-empty -m hook", "rebase -x 'git reset' HEAD~")) {
      assertRefused(sandbox.run(hidden("git -C x " + detour)), "denyCommand(git reset)");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aProgramIsKnownBehindItsInterpreterAndTheLoader() throws Exception {
    file(work.resolve("npm-cli.js"), "console.log('ran')");
    TestHost.shell(work, "cp /bin/echo tool");
    String loader = TestHost.shell(work, "ldd tool | grep -o '/[^ ]*/ld-[^ ]*' | head -n 1");
    Sandbox.Builder denying = sandbox().denyCommand("npm publish", "tool ran");
    Command script = hidden("node npm-cli.js publish");
    Command loaded = hidden(loader + " ./tool ran");
    assertRefused(denying.run(script), "denyCommand(npm publish)");
    assertRefused(denying.run(loaded), "denyCommand(tool ran)");
    assertThat(succeeds(sandbox().run(script))).isEqualTo("ran");
    assertThat(succeeds(sandbox().run(loaded))).isEqualTo("ran");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void defaultDenialsHoldForDescendantsUntilTurnedOff() throws Exception {
    List<String> lines =
        List.of(
            "shutdown now",
            "init 0",
            "modprobe x",
            "mkfs.ext4 x",
            "dd of=b if=a",
            "docker run --privileged x",
            "docker run -v /:/host x",
            "nsenter x");
    for (String line : lines) {
      decoy(line.substring(0, line.indexOf(' ')));
    }
    Command all = hidden("./" + String.join("\n./", lines));
    Result refused = fails(sandbox().run(all));
    assertThat(refused.stdout()).isEmpty();
    assertThat(serious(refused))
        .extracting(Violation::target)
        .isEqualTo(lines.stream().map(line -> "./" + line).toList());
    assertThat(succeeds(sandbox().withoutDefaultCommandDenials().run(all)).lines())
        .hasSameSizeAs(lines);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aPipelineRuleHoldsInADescendantsShell() throws Exception {
    script(work.resolve("fetch"), "echo echo ran");
    Command piped = hidden("sh -c './fetch | sh'");
    assertRefused(sandbox().denyCommand("fetch | sh").run(piped), "denyCommand(fetch | sh)");
    assertThat(succeeds(sandbox().run(piped))).isEqualTo("ran");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void wordsAreComparedByteForByteAndFoundInLongArgumentLists() throws Exception {
    decoy("tool");
    Sandbox sandbox = closeLater(sandbox().denyCommand("tool \u00e9", "tool --last").build());
    assertRefused(sandbox.run(hidden("./tool \u00e9")), "denyCommand(tool \u00e9)");
    assertRefused(sandbox.run(hidden("./tool $(seq 20000) --last")), "denyCommand(tool --last)");
    Command others = hidden("./tool \u00e8 && ./tool $(printf '\\351') && ./tool $(seq 20000)");
    assertThat(succeeds(sandbox.run(others)).lines()).hasSize(3);
  }
}
