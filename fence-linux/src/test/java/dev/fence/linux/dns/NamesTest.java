package dev.fence.linux.dns;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.host.Host;
import dev.fence.rules.host.HostRules;
import dev.fence.spi.Egress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  private final List<String> refused = new ArrayList<>();
  @TempDir Path etc;
  private ResolverFiles files;

  private Names names(String... allowed) throws IOException {
    return names(CheckedSettings.EMPTY.with(Key.ALLOWED_DOMAINS, List.of(allowed)));
  }

  private Names names(Settings settings) throws IOException {
    files =
        new ResolverFiles(
            Files.writeString(
                etc.resolve("resolv.conf"),
                """
                # note
                nameserver 192.0.2.53
                nameserver fe80::1%eth0
                search svc.corp.test corp.test
                options ndots:5
                """),
            Files.writeString(etc.resolve("hosts"), "192.0.2.7 db.test alias # note\n"),
            Files.writeString(etc.resolve("hostname"), "Box\n"));
    Egress egress =
        new Egress(
            HostRules.of(settings),
            null,
            Duration.ZERO,
            Map.of(),
            connection -> {},
            refusal -> refused.add(refusal.target()));
    return new Names(egress, files);
  }

  private static byte[] query(int type, String... labels) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(new byte[] {7, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0});
    for (String label : labels) {
      out.write(label.length());
      out.writeBytes(label.getBytes(US_ASCII));
    }
    out.writeBytes(new byte[] {0, 0, (byte) type, 0, 1});
    return out.toByteArray();
  }

  /** Returns the address in the answer, or null for NXDOMAIN. */
  private static InetAddress resolve(Names names, int type, String name) throws IOException {
    byte[] query = query(type, name.split("\\.", -1));
    byte[] answer = names.answer(query);
    return (answer[3] & 15) == 3
        ? null
        : InetAddress.getByAddress(Arrays.copyOfRange(answer, query.length + 12, answer.length));
  }

  private static InetAddress address(String literal) {
    return Host.parse(literal).address();
  }

  @Test
  void anAllowedNameGetsOneStandInThatLeadsBackToIt() throws IOException {
    Names names = names("*.a.test:443");
    InetAddress standIn = resolve(names, Query.A, "X.a.test");
    assertThat(Names.isStandIn(standIn)).isTrue();
    assertThat(resolve(names, Query.AAAA, "x.a.test")).isEqualTo(standIn);
    assertThat(resolve(names, Query.A, "y.a.test")).isNotEqualTo(standIn);
    assertThat(names.hostFor(standIn, 80)).isEqualTo("x.a.test");
    assertThat(names.answer(query(16, "x", "a", "test"))).startsWith(7, 7, -123, -128, 0, 1, 0, 0);
  }

  @ParameterizedTest
  @CsvSource({"b.test, b.test", "b, b.svc.corp.test"})
  void aRefusedLookupIsReportedOnceWhateverItsTypesAndSuffixes(String name, String report)
      throws IOException {
    Names names = names("a.test");
    for (int round = 0; round < 2; round++) {
      for (String suffix : List.of(".svc.corp.test", ".corp.test", "")) {
        assertThat(resolve(names, Query.A, name + suffix)).isNull();
        assertThat(resolve(names, Query.AAAA, name + suffix)).isNull();
      }
    }
    assertThat(refused).containsExactly(report, report);
  }

  @ParameterizedTest
  @CsvSource({
    "*, a.test.svc.corp.test, a.test",
    "a.test, a.test.corp.test, a.test",
    "db, db.corp.test, db",
    "*, db.corp.test, db.corp.test",
    "*.corp.test, a.b.corp.test, a.b.corp.test",
    "a.b.corp.test, a.b.corp.test, a.b.corp.test"
  })
  void aSearchSuffixIsSeenThrough(String rule, String asked, String meant) throws IOException {
    Names names = names(rule);
    assertThat(names.hostFor(resolve(names, Query.A, asked), 80)).isEqualTo(meant);
    assertThat(refused).isEmpty();
  }

  @Test
  void aGuessOnTheWayToAnAllowedNameIsNoViolation() throws IOException {
    Names names = names("db.corp.test");
    assertThat(resolve(names, Query.A, "db.svc.corp.test")).isNull();
    assertThat(names.hostFor(resolve(names, Query.A, "db.corp.test"), 1)).isEqualTo("db.corp.test");
    assertThat(refused).isEmpty();
  }

  @Test
  void aDeniedNameDoesNotPassAsAShorterOneWithASuffix() throws IOException {
    Names names =
        names(
            CheckedSettings.EMPTY
                .with(Key.ALLOWED_DOMAINS, List.of("*", "a.test"))
                .with(Key.DENIED_DOMAINS, "*.corp.test"));
    assertThat(resolve(names, Query.A, "db.prod.corp.test")).isNull();
    assertThat(resolve(names, Query.A, "a.test.corp.test")).isNull();
    assertThat(resolve(names, Query.A, "a.test")).isNotNull();
    assertThat(refused).containsExactly("db.prod.corp.test");
  }

  @Test
  void thisMachineIsLoopbackAndReverseLookupsFailQuietly() throws IOException {
    Names names = names();
    for (String name : List.of("localhost", "a.localhost", "box", "box.corp.test")) {
      assertThat(resolve(names, Query.A, name)).isEqualTo(address("127.0.0.1"));
    }
    assertThat(resolve(names, Query.PTR, "1.2.0.192.in-addr.arpa")).isNull();
    assertThat(refused).isEmpty();
    assertThat(files.nameservers()).containsExactly(address("192.0.2.53"), address("fe80::1"));
  }

  @Test
  void anAddressFromTheHostsFileMeansTheNameThatARuleCovers() throws IOException {
    InetAddress db = address("192.0.2.7");
    assertThat(names("alias").hostFor(db, 1)).isEqualTo("alias");
    assertThat(names("other.test").hostFor(db, 1)).isEqualTo("192.0.2.7");
    Settings denying =
        CheckedSettings.EMPTY.with(Key.ALLOWED_DOMAINS, "*").with(Key.DENIED_DOMAINS, "db.test");
    assertThat(names(denying).hostFor(db, 1)).isEqualTo("db.test");
  }

  @Test
  void aForgottenStandInNeverLeadsToAnotherName() throws IOException {
    Names names = names("*");
    InetAddress first = resolve(names, Query.A, "first.test");
    for (int i = 0; i < 17_000; i++) {
      resolve(names, Query.A, "n" + i + ".test");
    }
    assertThat(names.hostFor(first, 1)).isEqualTo(first.getHostAddress());
  }

  @Test
  void malformedPacketsAreDropped() throws IOException {
    Names names = names("a.test");
    byte[] good = query(Query.A, "a", "test");
    for (int length = 0; length < good.length; length++) {
      assertThat(names.answer(Arrays.copyOf(good, length))).isNull();
    }
    assertThat(names.answer(names.answer(good))).isNull();
    assertThat(names.answer(query(Query.A, "a.test"))[3] & 15).isEqualTo(3);
    Random random = new Random(1);
    for (int i = 0; i < 10_000; i++) {
      byte[] packet = good.clone();
      random.ints(2, 2, good.length).forEach(at -> packet[at] = (byte) random.nextInt());
      byte[] answer = names.answer(packet);
      assertThat(answer == null || answer[0] == 7).isTrue();
    }
  }
}
