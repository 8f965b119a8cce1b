package dev.fence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.policy.Key;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
  /** Stands for the files that people keep. Add a new one for new keys, and never edit this one. */
  private static final Path STORED = Path.of("src/test/resources/dev/fence/policy-0.1.json");

  @TempDir Path folder;

  /** Single quotes keep the tests readable. */
  private static Policy parse(String json) {
    return Policy.parse(json.replace('\'', '"'));
  }

  private Path write(String name, String json) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), json.replace('\'', '"'));
  }

  private static AbstractThrowableAssert<?, ?> refusal(Runnable loading) {
    return assertThatThrownBy(loading::run)
        .isInstanceOfSatisfying(
            SandboxException.class,
            e -> assertThat(e.reason()).isEqualTo(SandboxException.Reason.INVALID_INPUT));
  }

  @Test
  void aStoredFileWithEveryKeyLoadsAndRoundTrips() throws IOException {
    Policy policy = Policy.load(STORED);
    assertThat(policy.warnings()).isEmpty();
    assertThat(Key.values()).allMatch(policy.settings()::has);
    assertThat(policy.toJson()).isEqualToIgnoringWhitespace(Files.readString(STORED));
    assertThat(Policy.parse(policy.toJson())).isEqualTo(policy).hasSameHashCodeAs(policy);
  }

  @Test
  void whatABuilderMakesRoundTripsThroughAFile() throws IOException {
    Policy policy =
        Sandbox.builder()
            .allowWrite(Path.of("/a [b]*{c,d}"))
            .denyRead("/raw\udcff", "/line\nbreak", "/\u009b\u202e", "/\ufffd", "/😀")
            .allowLocalPort(80)
            .limitCpus(2)
            .limitMemory(1 << 20)
            .timeout(Duration.ofMillis(1500))
            .toPolicy();
    assertThat(policy.toJson()).doesNotContain("\u009b", "\u202e").contains("😀");
    assertThat(Policy.load(Files.writeString(folder.resolve("p"), policy.toJson())))
        .isEqualTo(policy);
    assertThat(Policy.defaults().toJson()).isEqualTo("{}\n");
  }

  @Test
  void toStringShowsRulesButNoSecret() {
    assertThat(Policy.load(STORED).toString())
        .contains("git push", "proxy.example:3128", "KEY")
        .doesNotContain("-secret", "bob", "\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void readsFilesAsEditorsSaveThem(String encoding) throws IOException {
    String text = "// é\r\n{ /* c */ \"filesystem\": {\"denyRead\": [\"/é\",],},\r\n} // end";
    for (String mark : new String[] {"", "\ufeff"}) {
      Path file =
          Files.write(folder.resolve("p"), (mark + text).getBytes(Charset.forName(encoding)));
      assertThat(Policy.load(file)).isEqualTo(Sandbox.builder().denyRead("/é").toPolicy());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void aCharacterCutShortInACommentDoesNoHarm(String encoding) throws IOException {
    byte[] whole = "{} // é".getBytes(Charset.forName(encoding));
    Path file = Files.write(folder.resolve("p"), Arrays.copyOf(whole, whole.length - 1));
    assertThat(Policy.load(file)).isEqualTo(Policy.defaults());
  }

  @Test
  void anUnknownEncodingIsRefusedOnlyWhereItMatters() throws IOException {
    Path file = folder.resolve("p");
    Files.write(file, "// café\n{}".getBytes(ISO_8859_1));
    assertThat(Policy.load(file)).isEqualTo(Policy.defaults());
    Files.write(file, "{\"filesystem\":\n{\"denyRead\": [\"/café\"]}}".getBytes(ISO_8859_1));
    refusal(() -> Policy.load(file)).hasMessageContainingAll(file + ":2:", "UTF-8");
  }

  @Test
  void nullsZeroPortsAndCommentKeysSayNothing() {
    Policy policy =
        parse(
            """
            {'$schema': 'x', '_note': {'deny': 1}, '//': 'a', '//': 'b', 'extends': '', 'ssh': null,
             'network': {'allowedDomains': null, 'httpProxyPort': 0, 'defaultAction': ''}}""");
    assertThat(policy).isEqualTo(Policy.defaults());
    assertThat(policy.warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'filesystem': {'allowWrit': ['.']}           | filesystem.allowWrite
          'network': {'alowedDomains': ['a.example']}  | network.allowedDomains
          'runtimeExecPolicy': 'argv'                  | command.runtimeExecPolicy
          'netwrok': {'allowedDomains': ['a.example']} | network
          'allowWrite': ['.']                          | filesystem.allowWrite
          """)
  void anUnknownKeyIsAWarningWithTheNearestKnownOne(String member, String nearest) {
    Policy policy = parse("{\n" + member + "}");
    assertThat(policy).isEqualTo(Policy.defaults());
    assertThat(policy.warnings())
        .singleElement()
        .asString()
        .startsWith("policy:2: unknown key")
        .endsWith('"' + nearest + '"');
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'filesystem': {'denyRaed': ['/a']}",
        "'filesystem': {'dneyRead': ['/a']}",
        "'filesystem': {'deny_read': ['/a']}",
        "'filesystem': {'DenyWrite': ['/a']}",
        "'filesystem': {'defaultDenyReads': true}",
        "'network': {'denyRead': ['/a']}",
        "'network': {'blockedDomains': ['a.example']}",
        "'network': {'allowLocalOutboundPort': [80]}",
        "'command': {'dney': ['rm']}",
        "'commands': {'deny': ['rm']}",
        "'filesytem': {'allowWrite': ['.'], 'denyRead': ['/a']}",
        "'policy': {'filesystem': {'denyRead': ['/a']}}",
        "'rules': [{'deny': '/a'}]",
        "'filesystem.denyRead': ['/a']",
        "'denyRead': ['/a']",
        "'timeout': '5s'",
        "'memory': '1g'",
        "'limit': {'cpus': 1}",
        "'limits': {'ram': '1g'}",
        "'env': {'allow': ['CI']}",
        "'extend': 'code'",
        "'credentials': {'file': []}"
      })
  void aMisspeltOrMisplacedRestrictionIsAnError(String member) {
    refusal(() -> parse("{\n" + member + "}")).hasMessageContainingAll("policy:2:", "unknown key");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'filesystem': {'denyRead': '/a'}        | filesystem.denyRead must be a list
          'filesystem': {'denyRead': [null]}      | must be a string
          'filesystem': {'denyRead': ['$HOME/a']} | variables are not expanded
          'filesystem': []                        | filesystem must be an object
          'allowPty': 'true'                      | must be true or false
          'limits': {'timeout': 30}               | with a unit
          'limits': {'processes': 0}              | positive
          'limits': {'memory': ''}                | positive size
          'environment': {'set': {'A': 1}}        | environment.set.A must be a string
          'devices': {'mode': 'all'}              | auto, minimal, host
          'allowPty': true, 'allowPty': true      | duplicate key
          'extends': ['code']                     | extends must be a string
          'extends': 'cod'                        | no template
          'extends': './base.json'                | absolute
          'permissions': {'allow': []}            | fence import
          'allowPty': true 'a': 1                 | not valid JSON
          “allowPty”: true                        | straight double quotes
          'a': 'C:\\dir'                          | backslash
          } {                                     | after the closing
          """)
  void aMistakeIsAnErrorWithItsLine(String member, String message) {
    refusal(() -> parse("{\n" + member + "}")).hasMessageContainingAll("policy:2:", message);
  }

  @Test
  void aNumberMayBeSpeltInAnyWay() {
    assertThat(parse("{'network': {'allowLocalOutboundPorts': [80.0]}, 'limits': {'cpus': 15E-1}}"))
        .isEqualTo(Sandbox.builder().allowLocalPort(80).limitCpus(1.5).toPolicy());
    refusal(() -> parse("{'limits': {'memory': 1e999999999}}")).hasMessageContaining("size");
  }

  @ParameterizedTest
  @ValueSource(strings = {" ~/.ssh", "~/.ssh ", "~/.ssh\u200b", "~/My\u00a0Files"})
  void aPathThatOnlyLooksRightIsAWarning(String path) {
    assertThat(parse("{'filesystem': {'denyRead': ['" + path + "']}}").warnings()).hasSize(1);
  }

  @Test
  void aBadEntryIsFoundOnItsOwnLine() {
    refusal(() -> parse("{'command': {'deny': [\n'ls',\n'',\n'rm']}}"))
        .hasMessageStartingWith("policy:3:");
  }

  @Test
  void whatIsNoPolicyIsRefused() throws IOException {
    refusal(() -> parse("// nothing")).hasMessageContaining("empty");
    refusal(() -> parse("[]")).hasMessageContaining("must be an object");
    refusal(() -> parse("{'a': [")).hasMessageContaining("ends too soon");
    refusal(() -> Policy.load(folder)).hasMessageContaining("folder");
    refusal(() -> Policy.load(folder.resolve("absent"))).hasMessageContaining("no such file");
    refusal(() -> Policy.load(Path.of("/dev/zero"))).hasMessageContaining("1 MB");
  }

  @Test
  void sizeAndDepthAreBounded() throws IOException {
    Path file =
        Files.write(folder.resolve("p"), ("{}" + " ".repeat((1 << 20) - 2)).getBytes(UTF_8));
    assertThat(Policy.load(file)).isEqualTo(Policy.defaults());
    refusal(() -> parse("{}" + " ".repeat(1 << 20))).hasMessageContaining("1 MB");
    assertThat(parse("{'_':" + "[".repeat(31) + "]".repeat(31) + "}").warnings()).isEmpty();
    refusal(() -> parse("{'_':" + "[".repeat(32))).hasMessageContaining("32 levels");
  }

  @Test
  void aChildAppendsListsOrsFlagsAndOverridesTheRest() throws IOException {
    Path base =
        write(
            "base/b.json",
            """
            {'extends': 'git-readonly', 'allowPty': true, 'typo': 1, 'limits': {'timeout': '1s'},
             'command': {'useDefaults': true}, 'filesystem': {'denyRead': ['/a']}}""");
    Path child =
        write(
            "fence.json",
            """
            {'extends': './base/b.json', 'allowPty': false, 'limits': {'timeout': '2s'},
             'command': {'useDefaults': false}, 'filesystem': {'denyRead': ['/b', '/a']}}""");
    Policy policy = Sandbox.builder().policy(Policy.load(child)).toPolicy();
    assertThat(policy)
        .isEqualTo(
            Sandbox.builder()
                .template("git-readonly")
                .allowPty()
                .timeout(Duration.ofSeconds(2))
                .withoutDefaultCommandDenials()
                .denyRead("/a", "/b")
                .toPolicy());
    assertThat(policy.files()).containsExactly(base, child);
    assertThat(policy.chain()).containsExactly("template git-readonly", "" + base, "" + child);
    assertThat(policy.warnings()).singleElement().asString().startsWith(base + ":1:");
  }

  @Test
  void aFileThatExtendsAParentLoadsAsBoth() {
    Policy own = Sandbox.builder().denyCommand("make").toPolicy();
    assertThat(Policy.parse(own.toJsonExtending("git-readonly")))
        .isEqualTo(Policy.template("git-readonly").extendedBy(own));
  }

  @Test
  void aMissingParentOrACycleNamesTheLink() throws IOException {
    Path a = write("a.json", "{\n'extends': 'link.json'}");
    refusal(() -> Policy.load(a)).hasMessageContainingAll(a + ":2:", "no file");
    Files.createSymbolicLink(folder.resolve("link.json"), a);
    refusal(() -> Policy.load(a)).hasMessageContainingAll(a + ":2:", "cycle");
  }

  @Test
  void aChainHasAtMostTenParents() throws IOException {
    write("0.json", "{}");
    for (int i = 1; i <= 11; i++) {
      write(i + ".json", "{'extends': './" + (i - 1) + ".json'}");
    }
    assertThat(Policy.load(folder.resolve("10.json")).chain()).hasSize(11);
    refusal(() -> Policy.load(folder.resolve("11.json"))).hasMessageContaining("10 deep");
  }

  @Test
  void sandboxRuntimesOwnKeysKeepTheirRestrictions() {
    Policy policy =
        parse(
            """
            {'enableWeakerNestedSandbox': true, 'allowAppleEvents': false,
             'mandatoryDenySearchDepth': 5, 'ripgrep': {'command': 'rg'},
             'network': {'allowMachLookup': ['a.b'], 'parentProxy': {'http': 'http://p.example:1'}},
             'credentials': {'files': [{'path': '~/.token', 'mode': 'deny'}],
               'envVars': [{'name': 'KEY', 'mode': 'mask'}]},
             'filesystem': {'disabled': true}}""");
    assertThat(policy)
        .isEqualTo(
            parse(
                """
                {'macos': {'mach': {'lookup': ['a.b']}}, 'filesystem': {'denyRead': ['~/.token']},
                 'network': {'parentProxy': 'http://p.example:1'}, 'environment': {'deny': ['KEY']}}
                """));
    assertThat(policy.warnings())
        .satisfiesExactly(
            masked -> assertThat(masked).startsWith("policy:5: KEY is hidden"),
            disabled -> assertThat(disabled).startsWith("policy:6: filesystem.disabled"));
  }
}
