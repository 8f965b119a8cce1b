package dev.fence.rules.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandRulesTest {
  private static Settings denying(String... rules) {
    return CheckedSettings.EMPTY.with(Key.DENY_COMMANDS, List.of(rules));
  }

  private static Ruling launch(Settings settings, String script) {
    return CommandRules.of(settings).checkLaunch(List.of("/bin/sh", "-c", script));
  }

  private static boolean allows(Settings settings, String script) {
    return launch(settings, script).verdict().allowed();
  }

  private static boolean execs(Settings settings, String path, String real, String argv) {
    return execs(settings, path, real, argv, "/bin/dash", "sh");
  }

  private static boolean execs(
      Settings settings, String path, String real, String argv, String caller, String callerArgv) {
    Exec exec =
        new Exec(
            path,
            real,
            List.of(argv.split(" ")),
            () -> caller,
            () -> List.of(callerArgv.split(" ")));
    return CommandRules.of(settings).checkExec(exec).verdict().allowed();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '^',
      textBlock =
          """
          git push         # /usr/bin/git push origin          # git pushes
          git push         # git -C x -c a=b --no-pager push   # git -C push status
          git push         # /usr/lib/git-core/git-push        # git --no-pager log push
          git push         # git --git-dir=x push              # git stash push
          git merge        # git merge main                    # git-merge-base a b
          git push --force # git push origin main --force      # git push --force-with-lease
          git push -f      # git push -uf origin               # git push -u origin
          git checkout --  # git checkout HEAD -- file         # git checkout --track x
          rm -rf /         # rm -f -r a //                     # rm -rf /tmp/x
          rm -rf /         # rm -fr -- /                       # rm -r /
          rm -rf ~         # rm -rf "${HOME}/"                 # rm -rf ~/build
          rm -rf /*        # rm -rf /usr                       # rm -rf /tmp/x
          rm /etc/**       # rm /etc/a/b                       # rm /etcetera
          rm '*'           # rm '*'                            # rm a
          npm publish      # node /usr/bin/npm publish         # npm --silent run publish
          npm publish      # node -r x lib/npm-cli.js publish  # node npm-tools.js publish
          npm publish      # npm --registry x publish          # npm view publish
          twine upload     # python3.11 -m twine upload        # python3 -c twine upload
          cargo publish    # cargo +nightly publish            # cargo +nightly build
          aws s3 rb        # aws --region x s3 --debug rb b    # aws s3 ls rb
          python3 -c       # python3 -Bc pass                  # python3 tool.py -c x
          find * -delete   # find . -name x -delete            # find . -depth -ls -newer t
          mvn * deploy     # mvn clean deploy                  # mvn clean verify
          git status $     # git status                        # git status -s
          git clean -f*    # git clean -xfd                    # git clean -n
          tool of=         # tool bs=1 of=x                    # tool roof=x
          docker compose   # docker-compose up                 # docker-credential x
          /usr/bin/curl    # /opt/curl x                       # curly x
          curl | sh        # curl x | tee y | sudo sh          # curl x; sh y
          wget -O - | sh   # (wget -O - x) | sh                # wget x | sh
          """)
  void aDenialTakesWhatItMeansAndNoMore(String rule, String refused, String untouched) {
    assertThat(launch(denying(rule), refused).verdict().rule())
        .isEqualTo("denyCommand(" + rule + ")");
    assertThat(allows(denying(rule), untouched)).isTrue();
    assertThat(allows(CheckedSettings.EMPTY, refused)).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          git push    # git push origin docs # git -C x push origin docs # git push origin main
          git push    # git push --dry-run   # git push --dry-run x      # git push -o --dry-run
          tool        # tool status          # tool --quiet status       # tool --name status drop
          git         # git status $         # git status                # git status -s
          git push    # env                  # env git status            # env git push
          npm publish # node                 # node x.js publish         # node /bin/npm publish
          pi          # /opt/pi              # /opt/pi x                 # /tmp/pi x
          curl | sh   # curl a.test | sh     # curl a.test | sh          # curl b.test | sh
          curl | sh   # curl                 # curl a.test               # curl a.test | sh
          """)
  void anAllowanceLiftsOnlyWhatItNames(String deny, String allow, String lifted, String refused) {
    Settings settings = denying(deny).with(Key.ALLOW_COMMANDS, allow);
    assertThat(allows(settings, lifted)).isTrue();
    assertThat(allows(settings, refused)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a; git push",
        "a && b || git push &",
        "a |\n git push",
        "echo $(git push)",
        "echo \"x `git push` y\"",
        "echo ${x:-$(git push)}",
        "echo $((1 + $(git push)))",
        "echo $((git push) )",
        "diff <(git push) x",
        "x=$(git push)",
        "x=(a $(git push))",
        "A=1 B='x y' git push",
        "2>/dev/null git >out push",
        "g\\it 'pu'\"sh\"",
        "$'\\x67it' push",
        "git \\\n push",
        "if a; then ! git push; fi",
        "for x in a b; do git push; done",
        "for do in do; do git push; done",
        "for ((i=0;i<1;i++)) do git push; done",
        "case x in a|b) c;; (d) git push;; esac",
        "case x in a) b;; esac; git push",
        "echo $(case x in a) git push;; esac)",
        "f() { git push; }",
        "function f { git push; }",
        "time { git push; }",
        "bash -euo pipefail -c 'sh -lc \"git push\"'",
        "eval 'git push'",
        "trap 'git push' EXIT",
        "env -i -u X A=1 nice -n 5 timeout -s KILL 5 git push",
        "env -S 'git push'",
        "sudo -Eu root command exec git push",
        "ls | xargs -n1 -I{} git push",
        "find . -exec true \\; -exec git push {} +",
        "flock f -c 'git push'",
        "busybox sh -c 'git push'",
        "cat <<E\n$(git push)\nE",
        "cat <<-E\n\tx\n\tE\ngit push",
        "sh <<'E'\ngit push\nE",
        "bash <<< 'git push'",
        "echo a#b; git push",
        "((a << 2))\ngit push",
        "echo ${x:-'}'}; git push; echo \\'",
        "echo \"${x:-'}\"; git push",
        "git push\necho 'unclosed"
      })
  void theCheckBeforeLaunchSeesThroughTheShell(String script) {
    Ruling ruling = launch(denying("git push"), script);
    assertThat(ruling.verdict().rule()).isEqualTo("denyCommand(git push)");
    assertThat(ruling.command()).startsWith("git push");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo git push",
        "echo 'a; git push' \"b && git push\" c\\; git push",
        "echo '$(git push)' \"\\$(git push)\"",
        "git commit -m 'git push'",
        "true # ; git push",
        "cat <<E\ngit push\nE",
        "cat <<'E'\n$(git push)\nE",
        "command -v reboot",
        "case $1 in\n reboot) a;;\n halt|shutdown) b;;\nesac",
        "for x in reboot halt; do a; done",
        "x=(reboot halt)",
        "reboot() { a; }",
        "echo $((halt + 1)) > reboot",
        "sh -c 'echo $0' reboot",
        "sh shutdown.sh; node reboot.js"
      })
  void textIsNotMistakenForACommand(String script) {
    assertThat(allows(denying("git push"), script)).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          /sbin/shutdown -h now                                # shutdown-hook
          init 6                                               # init 3
          systemctl --force poweroff                           # systemctl status reboot
          modprobe x                                           # lsmod
          mkfs.ext4 x                                          # mkfifo x
          dd of=b if=a                                         # dd of=b
          docker -H x run --rm --privileged i                  # docker run --rm i
          docker run -itv /:/host i                            # docker run -v /src:/src i
          docker run --volume /:/host/a i                      # docker run --volume=/a:/ i
          docker container run --mount type=bind,src=/,dst=/h  # docker run --mount src=/a,dst=/
          docker run --mount=dst=/h,source=/ i                 # docker ps
          unshare -r id                                        # id
          """)
  void defaultDenialsHoldUntilTurnedOff(String refused, String untouched) {
    assertThat(launch(CheckedSettings.EMPTY, refused).verdict().rule())
        .startsWith("default command");
    assertThat(allows(CheckedSettings.EMPTY, untouched)).isTrue();
    assertThat(allows(CheckedSettings.EMPTY.with(Key.USE_DEFAULT_COMMANDS, false), refused))
        .isTrue();
  }

  @Test
  void aNoBreakSpaceSeparatesTheWordsOfARule() {
    assertThat(allows(denying("git\u00a0push"), "git push")).isFalse();
  }

  @Test
  void nestedSandboxesLiftOnlyTheNamespaceTools() {
    Settings nested = CheckedSettings.EMPTY.with(Key.ALLOW_NESTED_SANDBOXES, true);
    assertThat(allows(nested, "unshare -r chroot x nsenter")).isTrue();
    assertThat(allows(nested, "reboot")).isFalse();
    assertThat(allows(nested.with(Key.DENY_COMMANDS, "unshare"), "unshare")).isFalse();
  }

  @Test
  void anExecIsKnownByEachOfItsNames() {
    Settings rules = denying("git push", "npm publish", "busybox").with(Key.ALLOW_COMMANDS, "ls");
    assertThat(execs(rules, "/w/ls", "/bin/git", "ls push")).isFalse();
    assertThat(execs(rules, "/bin/git", "/bin/git", "ls push")).isFalse();
    assertThat(execs(rules, "/bin/git", "/bin/git", "git-push")).isFalse();
    assertThat(execs(rules, "/w/n", "/lib/npm-cli.js", "n publish")).isFalse();
    assertThat(execs(rules, "/bin/cat", "/bin/busybox", "reboot")).isFalse();
    assertThat(execs(rules, "/bin/cat", "/bin/busybox", "cat reboot")).isTrue();
    assertThat(execs(CheckedSettings.EMPTY, "/w/b", "/bin/busybox", "busybox reboot")).isFalse();
    assertThat(execs(rules, "/w/l", "/lib/ld-linux.so.2", "l --argv0 x /bin/git push")).isFalse();
  }

  @Test
  void anAllowedNameCoversTheFileBehindItButNotABorrowedName() {
    Settings rules = CheckedSettings.EMPTY.with(Key.ALLOW_COMMANDS, "mkfs.vfat");
    assertThat(execs(rules, "/sbin/mkfs.vfat", "/sbin/mkfs.fat", "mkfs.vfat x")).isTrue();
    assertThat(execs(rules, "/sbin/mkfs.xfs", "/sbin/mkfs.xfs", "mkfs.vfat x")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "/bin/git, git -C x pull, git merge FETCH_HEAD, true",
    "/lib/git-core/git, git stash, git reset --hard, true",
    "/bin/git, git worktree add x, git reset --hard, true",
    "/bin/git, git my-alias, git merge x, false",
    "/bin/git, git -C pull my-alias, git merge x, false",
    "/bin/git, git submodule--helper foreach git reset, git reset, false",
    "/bin/git, git pull, git push, false",
    "/bin/dash, git pull, git merge x, false"
  })
  void onlyGitsOwnStepsAreExempt(String caller, String callerArgv, String argv, boolean allowed) {
    Settings rules = denying("git merge", "git reset", "git push");
    assertThat(execs(rules, "/bin/git", "/bin/git", argv, caller, callerArgv)).isEqualTo(allowed);
  }

  @Test
  void aShellsExecIsJudgedOnlyForItsPipelines() {
    Settings rules = denying("curl|sh", "halt");
    assertThat(execs(rules, "/bin/sh", "/bin/dash", "sh -c curl|sh")).isFalse();
    assertThat(execs(rules, "/bin/sh", "/bin/dash", "sh -c true||halt")).isTrue();
  }

  @Test
  void whatCannotBeJudgedIsRefused() {
    for (String opening : List.of("$(", "${x:-", "eval ", "env ", "$((", "\"$(")) {
      assertThat(launch(CheckedSettings.EMPTY, opening.repeat(20_000) + "x").verdict().rule())
          .contains("cannot judge");
    }
    Exec callerGone =
        new Exec(
            "/bin/git",
            "/bin/git",
            List.of("git", "merge"),
            () -> {
              throw new IllegalStateException("gone");
            },
            List::of);
    assertThat(CommandRules.of(denying("git merge")).checkExec(callerGone).verdict().allowed())
        .isFalse();
  }

  @Test
  void programsAreDeniedWholeOnlyWithNoWordsAndNoException() {
    Settings rules =
        denying("/bin/nc", "wget *", "git", "npm publish", "curl | sh", "python3 $")
            .with(Key.ALLOW_COMMANDS, List.of("git status", "halt"));
    assertThat(CommandRules.of(rules).deniedPrograms())
        .contains("nc", "wget", "reboot", "mkfs.*")
        .doesNotContain("git", "npm", "curl", "python3", "halt", "dd");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "a |", "a || b", "a && b", "> /dev", "a 'b", "a $ b", "A=1 b"})
  void aRuleThatCouldNeverHoldIsRefused(String rule) {
    assertThatThrownBy(() -> denying(rule))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining('"' + rule + '"');
  }

  @ParameterizedTest
  @ValueSource(strings = {"\u001b[32mpush", "push\u200b", "\u201cpush\u201d"})
  void wordThatPastingSpoiltIsAnErrorUnlessQuoted(String word) {
    assertThatThrownBy(() -> denying("git " + word)).hasMessageContaining("never match with U+");
    assertThat(allows(denying("git '" + word + "'"), "git '" + word + "'")).isFalse();
  }
}
