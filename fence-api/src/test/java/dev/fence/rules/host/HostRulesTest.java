package dev.fence.rules.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import dev.fence.text.Text;
import java.net.InetAddress;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostRulesTest {
  private static Settings allow(String... patterns) {
    return CheckedSettings.EMPTY.with(Key.ALLOWED_DOMAINS, List.of(patterns));
  }

  private static boolean allows(Settings settings, String host, int port) {
    return HostRules.of(settings).check(host, port).allowed();
  }

  @ParameterizedTest
  @CsvSource({
    "a.test, A.TEST., 80, true",
    "A.Test., a.test, 80, true",
    "a.test, b.a.test, 80, false",
    "a.test, a.test.., 80, false",
    "*.a.test, c.b.a.test, 80, true",
    "*.a.test, a.test, 80, false",
    "*.a.test, ba.test, 80, false",
    "a.test:443, a.test, 443, true",
    "a.test:443, a.test, 80, false",
    "a.test:443, a.test, 0, true",
    "bücher.test, xn--bcher-kva.test, 80, true",
    "xn--bcher-kva.test, BÜCHER。test, 80, true",
    "*, 192.0.2.1, 80, true",
    "*:443, a.test, 80, false",
    "192.0.2.1, 0xc0.0.01001, 80, true",
    "192.0.2.1, 3221225985, 80, true",
    "192.0.2.1, ::ffff:192.0.2.1, 80, true",
    "192.0.2.1, 64:ff9b::192.0.2.1, 80, false",
    "192.0.2.0/25:80, 192.0.2.127, 80, true",
    "192.0.2.0/25:80, 192.0.2.128, 80, false",
    "::ffff:192.0.2.0/120, 192.0.2.9, 80, true",
    "2001:db8::/32, [2001:DB8:0::1], 80, true",
    "[2001:db8::/32]:443, 2001:db8::1, 80, false",
    "[2001:db8::]/32:443, 2001:db8::1, 443, true",
    "[::1]:81, ::1, 81, true",
    "127.0.0.1:81, localhost, 81, true",
    "127.0.0.1:81, 127.0.0.1, 82, false",
    "127.0.0.0/8, 127.9.9.9, 82, true",
    "localhost, localhost, 81, false",
    "169.254.169.254, 169.254.169.254, 80, true",
  })
  void aPatternCoversWhatItSpells(String pattern, String host, int port, boolean expected) {
    assertThat(allows(allow(pattern), host, port)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "127.0.0.1",
    "127.1",
    "0177.0.0.1",
    "0x7f000001",
    "2130706433",
    "１２７.０.０.１",
    "0",
    "::",
    "::1",
    "::ffff:7f00:1",
    "::127.0.0.1",
    "169.254.169.254",
    "64:ff9b::a9fe:a9fe",
    "2002:a9fe:a9fe::1",
    "2001::5601:5601",
    "fe80::1",
    "fd00:ec2::254",
    "100.100.100.200",
    "168.63.129.16"
  })
  void neitherANameNorAWideRuleOpensAGuardedAddress(String literal) {
    HostRules rules = HostRules.of(allow("*", "0.0.0.0/0", "::/0", "100.64.0.0/10"));
    InetAddress address = Host.parse(literal).address();
    assertThat(rules.check(literal, 80).allowed()).isFalse();
    assertThat(rules.isUnlisted(literal, 80)).isFalse();
    assertThat(rules.checkResolved(address, 80).rule()).startsWith("address guard");
    HostRules opened = HostRules.of(allow(Host.of(address).withPort(80)));
    assertThat(opened.checkResolved(address, 80).allowed()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "a.test, A.test.",
    "*:80, a.test",
    "mapped.test, mapped.test",
    "192.0.2.0/24, 64:ff9b::192.0.2.7",
    "localhost:80, 127.0.0.9",
    "127.0.0.1, localhost",
    "127.0.0.1:80, ::1",
    "127.0.0.1:80, 0.0.0.0"
  })
  void aDenyBeatsEveryGrant(String deny, String host) {
    Settings open =
        allow("*").with(Key.ALLOW_LOCAL_OUTBOUND, true).withEntry(Key.HOSTS, "mapped.test", "::1");
    assertThat(allows(open, host, 80)).isTrue();
    assertThat(HostRules.of(open.with(Key.DENIED_DOMAINS, deny)).check(host, 80))
        .isEqualTo(Verdict.forbid("denyDomain(" + deny + ")", "remove that rule"));
  }

  @Test
  void aNameCannotLeadIntoADeniedBlock() {
    HostRules rules = HostRules.of(allow("a.test").with(Key.DENIED_DOMAINS, "192.0.2.0/24"));
    assertThat(rules.checkResolved(Host.parse("192.0.2.1").address(), 80).allowed()).isFalse();
    assertThat(rules.checkResolved(Host.parse("198.51.100.1").address(), 80).allowed()).isTrue();
  }

  @Test
  void anyPortMeansOneThatIsNotDenied() {
    assertThat(allows(allow("a.test").with(Key.DENIED_DOMAINS, "*:22"), "a.test", 0)).isTrue();
    assertThat(allows(allow("a.test:22").with(Key.DENIED_DOMAINS, "*:22"), "a.test", 0)).isFalse();
  }

  @Test
  void aPortListNarrowsLocalOutboundAndFalseClosesIt() {
    Settings all = CheckedSettings.EMPTY.with(Key.ALLOW_LOCAL_OUTBOUND, true);
    Settings listed = all.with(Key.LOCAL_PORTS, "81");
    assertThat(allows(all, "::1", 82)).isTrue();
    assertThat(allows(listed, "localhost", 81)).isTrue();
    assertThat(HostRules.of(listed).check("127.0.0.1", 82).remedy())
        .isEqualTo("add allowLocalPort(82)");
    assertThat(allows(listed.with(Key.ALLOW_LOCAL_OUTBOUND, false), "127.0.0.1", 81)).isFalse();
  }

  @Test
  void tellsWhichLoopbackPortsAreOpen() {
    HostRules some = HostRules.of(allow("127.0.0.1:81", "*:443").with(Key.LOCAL_PORTS, "80"));
    assertThat(some.allowsEveryLocalPort()).isFalse();
    assertThat(some.localPorts()).containsExactly(80, 81);
    HostRules most = HostRules.of(allow("127.0.0.1").with(Key.DENIED_DOMAINS, "localhost:5432"));
    assertThat(most.allowsEveryLocalPort()).isTrue();
    assertThat(most.deniedLocalPorts()).containsExactly(5432);
  }

  @Test
  void aMappingWithAPortBeatsOneWithout() {
    HostRules rules =
        HostRules.of(
            CheckedSettings.EMPTY
                .withEntry(Key.HOSTS, "a.test:443", "[::1]:8443")
                .withEntry(Key.HOSTS, "A.test", "127.0.0.1"));
    assertThat(rules.mapping(Host.parse("a.test"), 443).get()).hasToString("[::1]:8443");
    assertThat(rules.mapping(Host.parse("a.test"), 80).get()).hasToString("127.0.0.1:80");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        " ",
        "a b",
        "*a.test",
        "a.*.test",
        "*.",
        ".a.test",
        "a..test",
        "a.test:0",
        "a.test:",
        "a.test:65536",
        "https://a.test",
        "a.test/path",
        "10.0.0.0/33",
        "10/8",
        "1.2.3.256",
        "8080",
        "*.1.2.3.4",
        "fe80::1%eth0",
        "1::2::3",
        "a.test\n",
        "a\0.test"
      })
  void aMalformedPatternIsRefusedByName(String pattern) {
    assertThatThrownBy(() -> allow(pattern))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining(Text.quoted(pattern));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "socks5://me:hunter2@p.test:1",
        "http://me:hunter2@p.test:99999",
        "me:hunter2@",
        "http://me:hunter2",
        "http://me:a@hunter2/@p.test/path"
      })
  void anErrorNeverShowsAProxyPassword(String url) {
    assertThatThrownBy(() -> CheckedSettings.EMPTY.with(Key.PARENT_PROXY, url))
        .isInstanceOf(SandboxException.class)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void proxyCredentialsAreUnescapedAndNotPrinted() {
    ProxyUrl url = ProxyUrl.parse("proxy", "http://a%40b:c+d@p.test:3128/");
    assertThat(url.authorization()).contains("Basic YUBiOmMrZA==");
    assertThat(url).hasToString("http://p.test:3128");
  }

  @Test
  void anyTextIsJudgedAndItsNormalFormIsStable() {
    Random random = new Random(1);
    String[] pieces = "a . : :: 0 1 0x ff 255 [ ] % é ß 。 \0 \ud800 - xn-- / １".split(" ", -1);
    HostRules rules = HostRules.of(allow("*"));
    for (int i = 0; i < 20_000; i++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(9), 0, pieces.length).forEach(n -> text.append(pieces[n]));
      Host host = Host.parse(text.toString());
      if (host == null) {
        assertThat(rules.check(text.toString(), 80).allowed()).isFalse();
      } else {
        assertThat(Host.parse(host.text())).isEqualTo(host);
      }
    }
  }
}
