package dev.fence.rules.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class GitCheckoutTest {
  private static Stream<GitCheckout> recognised(String line) {
    return GitCheckout.FIRST_STEPS.stream()
        .flatMap(made -> GitCheckout.beginning(List.of(line.split(" ")), made).stream());
  }

  @ParameterizedTest
  @CsvSource({
    "git checkout -q side, SWITCH, side",
    "git checkout side --, SWITCH, side",
    "git -C sub -c a=b switch -c new side, SWITCH, side",
    "git switch -, SWITCH, @{-1}",
    "git reset --hard side, SWITCH, side",
    "/usr/lib/git-core/git merge -m words FETCH_HEAD, MERGE, FETCH_HEAD",
    "git rebase --onto side base, MERGE, side",
    "git revert --no-edit side, PICK, side"
  })
  void theCommitIsFound(String line, GitCheckout.Kind kind, String revision) {
    assertThat(recognised(line)).containsExactly(new GitCheckout(kind, revision));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "git",
        "git status",
        "hg checkout side",
        "git checkout -b",
        "git checkout -b new",
        "git checkout side file",
        "git checkout -- side",
        "git checkout -p side",
        "git reset side",
        "git merge --strategy=ours side",
        "git merge --abort",
        "git rebase base side"
      })
  void otherLinesAreLeftAlone(String line) {
    assertThat(recognised(line)).isEmpty();
  }
}
