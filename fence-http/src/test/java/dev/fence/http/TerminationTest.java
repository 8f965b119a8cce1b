package dev.fence.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.proxy.FilteringProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TerminationTest extends ProxyFixture {
  /**
   * Talks in turns, so that it hangs if a message is held back. The first ends as a secret starts.
   */
  static final String GRPC =
      """
      const socket = await secure('api.test', {ALPNProtocols: ['h2']});
      const session = require('http2').connect('https://api.test', {createConnection: () => socket});
      const call = path => session.request({':method': 'POST', ':path': path, te: 'trailers',
          'content-type': 'application/grpc', 'x-key': process.env.KEY || 'none'});
      const chat = call('/grpc.Echo/Chat'), trailers = once(chat, 'trailers');
      for (const word of ['real', 'talk']) {
        chat.write('\\0\\0\\0\\0\\x04' + word);
        console.log(String((await once(chat, 'data'))[0]).slice(5));
      }
      chat.end();
      console.log((await trailers)[0]['grpc-status'], (await trailers)[0]['x-echo']);
      const [head, flags] = await once(call('/grpc.Echo/Missing'), 'response');
      console.log(head['grpc-status'], flags & 1 ? 'ends' : 'goes on');
      """;

  @ParameterizedTest
  @CsvSource({
    "--http2 https://api.test, 2.0 2",
    "--http1.1 https://api.test, 1.1 1.1",
    "--http2 https://old.test, 1.1 2",
    "--no-alpn https://api.test, 1.1 1.1",
    "--tls-max 1.2 https://api.test, 2.0 2",
    "-x $all_proxy https://api.test, 2.0 2",
    "http://api.test, 1.1 1.1",
    "--proxytunnel --http2 http://api.test, 1.1 1.1"
  })
  void eachSideGetsAProtocolThatItKnows(String client, String versions) throws Exception {
    start(withSecret());
    assertThat(curl("-w ' %{http_version}' " + client + "/version")).isEqualTo(versions);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"--http2 https://api.test", "--http1.1 https://api.test", "https://old.test"})
  void bodiesOfEveryShapePass(String client) throws Exception {
    start(withSecret());
    String site = client.substring(client.indexOf("https"));
    assertThat(curl(client + "/big | wc -c")).isEqualTo("" + (8 << 20));
    assertThat(sh("head -c 5000000 /dev/zero | curl -sS -T - " + client + "/length"))
        .isEqualTo("5000000");
    assertThat(curl("-w '%{http_code} %{num_connects},' " + client + "/empty " + site + "/empty"))
        .isEqualTo("204 1,204 0,");
    assertThat(curl("-I " + client + "/big")).contains(" 200");
    assertThat(curl("-Z " + client + "'/version?[1-40]' --no-progress-meter")).hasSize(120);
  }

  @Test
  void onlyTheNamedHostsSeeOurCertificate() throws Exception {
    start(withSecret());
    assertThat(curl("-v https://api.test/")).contains("issuer: CN=Fence sandbox");
    assertThat(curl("-v https://other.test/")).contains("issuer: CN=host");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--http2", "--http1.1"})
  void eventsArriveOneByOne(String version) throws Exception {
    start(withSecret());
    String reader = "{ read a; curl -sS https://api.test/release; echo $a; cat; }";
    assertThat(curl("-N " + version + " https://api.test/events | " + reader))
        .isEqualTo("data: first\n\ndata: second");
  }

  @Test
  void grpcStreamsBothWaysWithItsTrailers() throws Exception {
    start(withSecret());
    assertThat(node(GRPC)).isEqualTo("real\ntalk\n0 " + placeholder() + "\n12 ends");
    start(FilteringProxy.builder().mockHost("api.test", server("plainHttp2")));
    assertThat(node(GRPC)).isEqualTo("real\ntalk\n0 none\n12 ends");
  }

  @Test
  void aWebSocketGetsTheSecretAndCannotRepeatIt() throws Exception {
    start(withSecret());
    String output =
        node(
            """
            const socket = await secure('old.test');
            socket.write('GET / HTTP/1.1\\r\\nHost: old.test\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket'
                + `\\r\\nSec-WebSocket-Key: x\\r\\nX-Key: ${process.env.KEY}\\r\\n\\r\\n`);
            socket.write(Buffer.from([0x81, 0x84, 0, 0, 0, 0, ...Buffer.from('real')]));
            let text = '';
            for await (const part of socket) if ((text += part).endsWith('\\x04real')) break;
            console.log(text);
            """);
    assertThat(output).startsWith("HTTP/1.1 101").contains("key " + placeholder());
    assertThat(seen()).contains(VALUE);
  }

  @Test
  void otherProtocolsPassAlsoIfTheServerSpeaksFirst() throws Exception {
    start(
        withSecret()
            .mapHost("api.test:22", server("greeter"))
            .mapHost("api.test:443", server("tlsGreeter")));
    String output =
        node(
            """
            const plain = require('net').connect(%d, '127.0.0.1');
            plain.write('CONNECT api.test:22 HTTP/1.1\\r\\n\\r\\n');
            for (const socket of [plain, await secure('api.test')]) {
              let text = '';
              for await (const part of socket) {
                if ((text += part).endsWith('hello\\n')) socket.write('bye');
                if (text.endsWith('bye')) break;
              }
              console.log(text.slice(-9));
            }
            """
                .formatted(proxy.address().getPort()));
    assertThat(output).isEqualTo("hello\nbye\nhello\nbye");
  }

  @Test
  void aHostThatCannotBeVerifiedGetsNoRequest() throws Exception {
    start(withSecret().mapHost("misnamed.test", server("both")).secret("KEY", "misnamed.test"));
    assertThat(curl("-H \"X-Key: $KEY\" -w %{http_code} https://misnamed.test/"))
        .contains("misnamed.test found")
        .endsWith("502");
    start(
        FilteringProxy.builder()
            .mapHost("api.test", server("both"))
            .secret("KEY", () -> VALUE, "api.test"));
    assertThat(curl("-H \"X-Key: $KEY\" https://api.test/")).contains("trustedCertificates");
    assertThat(seen()).isEmpty();
  }

  @Test
  void theServerNameAndTheHostHeaderMustBeTheJudgedHost() throws Exception {
    start(withSecret());
    for (String version : new String[] {"--http1.1", "--http2"}) {
      assertThat(curl(version + " -H 'Host: other.test' -w %{http_code} https://api.test/"))
          .endsWith("421");
    }
    assertThat(curl("--http1.1 --request-target https://other.test/ https://api.test/"))
        .contains("another host");
    assertThat(sh("! curl -sSk --connect-to other.test:443:api.test:443 https://other.test/"))
        .contains("unrecognized name");
    assertThat(seen()).isEmpty();
  }

  @Test
  void aResponseThatIsCutShortLooksCutShort() throws Exception {
    start(withSecret());
    assertThat(sh("curl -s --http1.1 https://old.test/cut >/dev/null || echo failed"))
        .isEqualTo("failed");
    assertThat(sh("curl -s --http2 https://old.test/cut >/dev/null || echo failed"))
        .isEqualTo("failed");
  }

  @Test
  void anHttpsUrlNeedsNoConnect() throws Exception {
    start(withSecret());
    String ask = "-H \"X-Key: $KEY\" http://x/ --request-target https://";
    assertThat(curl(ask + "other.test/version")).isEqualTo("1.1");
    assertThat(seen()).doesNotContain(VALUE);
    assertThat(curl(ask + "api.test/version")).isEqualTo("1.1");
    assertThat(seen()).contains(VALUE);
  }

  @Test
  void aMockGetsHttpAndHttpsInPlain() throws Exception {
    start(FilteringProxy.builder().mockHost("pay.test", server("plain")));
    assertThat(curl("https://pay.test/version http://pay.test/version")).isEqualTo("1.11.1");
    assertThat(seen()).contains("\"host\":\"pay.test\"");
  }

  @Test
  void theTrustStoresHoldThePublicRootsAndNoKeyAndAreRemoved() throws Exception {
    Files.writeString(
        work.resolve("with-key.pem"),
        Files.readString(hostFolder.resolve("host.key"))
            + Files.readString(hostFolder.resolve("host.pem")));
    start(FilteringProxy.builder().trustCertificate(work.resolve("with-key.pem")));
    Path bundle = Path.of(proxy.environment().get("SSL_CERT_FILE"));
    assertThat(Integer.parseInt(sh("grep -c BEGIN $SSL_CERT_FILE"))).isGreaterThan(50);
    assertThat(bundle).content().doesNotContain("PRIVATE");
    proxy.close();
    assertThat(bundle.getParent()).doesNotExist();
  }
}
