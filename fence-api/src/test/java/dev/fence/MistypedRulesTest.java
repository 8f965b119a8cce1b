package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A restriction holds, or is an error or a warning. It never restricts nothing in silence. */
class MistypedRulesTest {
  private Path home;

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
  }

  private Rules rules(Policy policy) {
    return Rules.resolve(
        policy.settings(),
        Set.of(),
        new PathContext("" + home, "" + home, List.of(), PathContext.TempSpace.TMPDIR_ONLY));
  }

  private boolean reads(Policy policy, String name) {
    return rules(policy).files().checkRead(RealPath.plain(home + "/" + name)).allowed();
  }

  private boolean writes(Policy policy, String name) {
    RealPath path = RealPath.plain(home + "/" + name);
    return rules(policy).files().checkWrite(path, FileRules.Shape.OTHER).allowed();
  }

  private static Policy parse(String json) {
    return Policy.parse(json.replace('\'', '"'));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "~/a, ~/b",
        "~/b,~/a",
        "b, a",
        "~/b;~/a",
        "~/b:~/a",
        "~/b ~/a",
        "~/b\n~/a",
        " ~/a",
        "~/a ",
        "~/a\r",
        "~/a,",
        "\ufeff~/a",
        "~/a\u200b",
        "'~/a'",
        "\u201c~/a\u201d",
        "[~/a, ~/b]",
        "**/a ",
        "~/{a,b}, ~/c",
        "~/a # keys",
        ".\\a"
      })
  void aMistypedPathIsDeniedButNeverGranted(String rule) {
    Policy denying = Sandbox.builder().allowWrite(".").denyRead(rule).denyWrite(rule).toPolicy();
    Policy granting = Sandbox.builder().allowWrite(rule).toPolicy();

    assertThat(reads(denying, "a")).isFalse();
    assertThat(writes(denying, "a")).isFalse();
    assertThat(reads(denying, "other")).isTrue();
    assertThat(denying.warnings()).hasSize(2).allMatch(text -> text.contains("also denies"));
    assertThat(Policy.parse(denying.toJson()).warnings()).hasSize(2);
    assertThat(writes(granting, "a")).isFalse();
    assertThat(granting.warnings()).singleElement().asString().contains("does not cover");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/home/$USER/a", "~/${NAME}", "%HOME%/a", "!a", "Read(a)", "one,two"})
  void aPathWithNoEvidentMeaningIsAWarning(String rule) {
    assertThat(Sandbox.builder().denyRead(rule).toPolicy().warnings()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"**/*,v", "~/My Files", "~/{a, b}", "a\\, b", "Foo$Bar", "[a,b]c", "it's"})
  void anUnusualNameIsLeftAlone(String rule) {
    Policy policy = Sandbox.builder().denyRead(rule).toPolicy();

    assertThat(policy.warnings()).isEmpty();
    assertThat(rules(policy).settings()).isEqualTo(policy.settings());
  }

  @Test
  void aNameThatExistsOrIsAPathObjectMeansItself() throws IOException {
    Policy exact = Sandbox.builder().denyRead(home.resolve("a, b"), home.resolve("a ")).toPolicy();
    assertThat(exact.warnings()).isEmpty();
    assertThat(List.of(reads(exact, "a, b"), reads(exact, "a "), reads(exact, "a")))
        .containsExactly(false, false, true);

    Files.createDirectory(home.resolve("a, b"));
    Policy written = Sandbox.builder().denyRead("~/a, b/*.pdf").toPolicy();
    assertThat(List.of(reads(written, "a, b/x.pdf"), reads(written, "a")))
        .containsExactly(false, true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"X, A_B", "X,A_B", "X A_B", " A_B", "A_B\r", "$A_B", "${A_B}", "A_.*"})
  void aMistypedVariableIsDenied(String rule) {
    Policy policy = Sandbox.builder().denyEnv(rule).toPolicy();

    assertThat(rules(policy).environment().apply(Map.of("A_B", "", "C", ""), Map.of()))
        .containsOnlyKeys("C");
    assertThat(policy.warnings()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"ls, git push", "ls,git push", "ls\ngit push", "'git push'", "git push:*"})
  void aMistypedCommandIsDenied(String rule) {
    Policy policy = Sandbox.builder().denyCommand(rule).toPolicy();

    assertThat(rules(policy).commands().checkLaunch(List.of("git", "push")).verdict().allowed())
        .isFalse();
    assertThat(policy.warnings()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "filesystem, askWrite, DENY_WRITE",
    "filesystem, confirm_read, DENY_READ",
    "filesystem, hiddenPaths, DENY_READ",
    "filesystem, protected, DENY_WRITE",
    "network, excludeHosts, DENIED_DOMAINS",
    "command, confirm, DENY_COMMANDS",
    "environment, unset, DENY_ENV"
  })
  void anUnknownKeyThatAsksForARestrictionGetsIt(String section, String name, Key key) {
    Policy policy = parse("{'%s': {'%s': ['a']}}".formatted(section, name));

    assertThat(policy.settings().list(key)).containsExactly("a");
    assertThat(policy.warnings()).singleElement().asString().contains(key.path());
  }

  @ParameterizedTest
  @ValueSource(strings = {"'filesystem': {'askWrite': true}", "'network': {'askHosts': ['a b']}"})
  void aRestrictionThatCannotBeGuessedSuggestsNoGrant(String member) {
    assertThat(parse("{" + member + "}").warnings())
        .singleElement()
        .asString()
        .contains("restricts nothing")
        .doesNotContain("allow");
  }

  @Test
  void switchingLoopbackOffShutsTheRulesThatNameNoPort() {
    String hosts =
        "'allowedDomains': ['localhost', '127.0.0.1', '::1', '127.0.0.0/8', '127.0.0.1:9']";
    var shut = rules(parse("{'network': {" + hosts + ", 'allowLocalOutbound': false}}")).hosts();

    assertThat(List.of("localhost", "127.0.0.1", "127.0.0.2", "::1"))
        .noneMatch(host -> shut.check(host, 5432).allowed());
    assertThat(shut.check("127.0.0.1", 5432).remedy()).contains("\"127.0.0.1:5432\"");
    assertThat(shut.allowsEveryLocalPort()).isFalse();
    assertThat(shut.check("localhost", 9).allowed()).isTrue();
    assertThat(rules(parse("{'network': {" + hosts + "}}")).hosts().allowsEveryLocalPort())
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "straße.test, xn--strae-oqa.test, strasse.test",
    "Faß.test, xn--fa-hia.test, fass.test",
    "βόλος.test, xn--nxasmm1c.test, xn--nxasmq6b.test",
    "نامه\u200cای.test, xn--mgba3gch31f060k.test, xn--mgba3gch31f.test"
  })
  void aNameIsAllowedAsClientsDialItAndDeniedInBothForms(String name, String now, String formerly) {
    var allowing = rules(Sandbox.builder().allowDomain(name).toPolicy()).hosts();
    var denying = rules(Sandbox.builder().allowDomain("*").denyDomain(name).toPolicy()).hosts();

    assertThat(allowing.check(now, 443).allowed()).isTrue();
    assertThat(allowing.check(formerly, 443).allowed()).isFalse();
    assertThat(List.of(name, now, formerly)).noneMatch(host -> denying.check(host, 443).allowed());
  }

  @Test
  void aHugeRuleIsRefusedInAFewWords() {
    String huge = "a*".repeat(1 << 19);
    List<Consumer<Sandbox.Builder>> calls =
        List.of(
            builder -> builder.denyRead(huge),
            builder -> builder.denyRead("a".repeat(4096)),
            builder -> builder.denyRead("a/".repeat(257)),
            builder -> builder.allowWrite(Path.of(huge)),
            builder -> builder.denyEnv(huge),
            builder -> builder.setEnv("A", huge),
            builder -> builder.denyCommand(huge),
            builder -> builder.denyDomain(huge),
            builder -> builder.parentProxy(huge));
    for (Consumer<Sandbox.Builder> call : calls) {
      assertThatThrownBy(() -> call.accept(Sandbox.builder()))
          .isInstanceOf(SandboxException.class)
          .message()
          .contains("at most")
          .hasSizeLessThan(500);
    }
  }

  @Test
  void manyWildcardsDoNotStallAVariable() {
    Policy policy = Sandbox.builder().denyEnv("*a".repeat(40) + "b").toPolicy();

    assertThat(rules(policy).environment().apply(Map.of("a".repeat(200), ""), Map.of())).hasSize(1);
  }
}
