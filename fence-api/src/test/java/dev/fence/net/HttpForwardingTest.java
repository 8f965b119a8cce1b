package dev.fence.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.net.channel.Timeouts;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HttpForwardingTest extends ProxyFixture {
  private static final String OK = "HTTP/1.1 200 OK|Content-Length: 2||ok";

  @Test
  void everyRequestOfAKeptConnectionIsJudged() throws IOException {
    Peer client =
        client()
            .send("GET http://a.test/1 HTTP/1.1||GET http://a.test/2 HTTP/1.1||")
            .send("GET http://b.test/3 HTTP/1.1|Host: a.test||");
    Peer host = accept();
    assertThat(host.head()).startsWith("GET /1 ");
    assertThat(host.send(OK).head()).startsWith("GET /2 ");
    assertThat(host.send(OK).rest()).isEmpty();
    assertThat(client.rest())
        .startsWith(OK + OK + "HTTP/1.1 403")
        .contains("b.test:80: denied by default (no host rule allows it); add allowDomain");
    assertThat(refusals).singleElement().returns("b.test:80", refusal -> refusal.target());
  }

  @Test
  void theHostHeaderIsTheJudgedOneAndProxyHeadersStayBehind() throws IOException {
    client()
        .send("POST http://me@A.test.:81?q=\u00e9 HTTP/1.1|Host: b.test|Proxy-Authorization: x|")
        .send("Connection: private, content-length|Private: 1|Content-Length: 1||x");
    assertThat(accept().head())
        .isEqualTo("POST /?q=%E9 HTTP/1.1|Content-Length: 1|Host: a.test:81||");
  }

  @Test
  void aResponseMayEndItsLinesInABareLineFeed() throws IOException {
    Peer client = client().send("GET http://a.test/ HTTP/1.1||");
    accept().send("HTTP/1.1 200 OK\nContent-Length: 2\n\nok");
    assertThat(client.until("ok")).isEqualTo(OK);
  }

  @Test
  void anHttpsUrlIsFetchedOverTls() throws IOException {
    Peer client = client().send("GET https://a.test/private HTTP/1.1||");
    Peer host = accept();
    assertThat(host.until("a.test")).startsWith("\u0016\u0003");
    host.reset();
    assertThat(client.rest()).startsWith("HTTP/1.1 502").contains("a.test:443: TLS with the host");
  }

  @Test
  void bodiesAreStreamedBothWaysAfterAContinue() throws IOException {
    Peer client =
        client()
            .send("PUT http://a.test/ HTTP/1.1|Expect: 100-continue|Transfer-Encoding: chunked||");
    Peer host = accept();
    host.head();
    host.send("HTTP/1.1 100 Continue||");
    assertThat(client.head()).startsWith("HTTP/1.1 100");
    client.send("2|up|");
    assertThat(host.until("up|")).isEqualTo("2|up|");
    host.send("HTTP/1.1 200 OK|Transfer-Encoding: chunked||4|down|");
    assertThat(client.until("down|")).startsWith("HTTP/1.1 200");
    client.send("0||");
    assertThat(host.head()).isEqualTo("0||");
    host.send("0||");
    assertThat(client.head()).isEqualTo("0||");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Content-Length: 9", "Transfer-Encoding: chunked"})
  void anAnswerToHeadHasNoBody(String framing) throws IOException {
    Peer client = client().send("HEAD http://a.test/ HTTP/1.1||GET http://a.test/ HTTP/1.1||");
    Peer host = accept();
    host.head();
    host.send("HTTP/1.1 200 OK|" + framing + "||").head();
    host.send(OK);
    assertThat(client.head()).startsWith("HTTP/1.1 200");
    assertThat(client.until("ok")).isEqualTo(OK);
  }

  @Test
  void aBodyThatEndsByClosingDoesSoForTheClient() throws IOException {
    Peer client = client().send("GET http://a.test/ HTTP/1.1||");
    client.socket().shutdownOutput();
    try (Peer host = accept()) {
      host.head();
      host.send("HTTP/1.0 200 OK||all of it");
    }
    assertThat(client.rest()).contains("connection: close").endsWith("||all of it");
  }

  @Test
  void aBodyThatIsCutShortDoesNotLookComplete() throws IOException {
    Peer client = client().send("GET http://a.test/ HTTP/1.1||");
    Peer host = accept();
    host.send("HTTP/1.1 200 OK||some");
    client.until("some");
    host.reset();
    assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
  }

  @Test
  void anUpgradeBecomesATunnel() throws IOException {
    Peer client =
        client().send("GET http://a.test/ HTTP/1.1|Connection: Upgrade|Upgrade: x||early");
    Peer host = accept();
    assertThat(host.head()).contains("Upgrade: x", "Connection: Upgrade");
    host.send("HTTP/1.1 101 Switching|Connection: Upgrade|Upgrade: x||hello");
    assertThat(client.until("hello")).startsWith("HTTP/1.1 101").endsWith("||hello");
    assertThat(host.until("early")).isEqualTo("early");
  }

  @Test
  void aDeclinedUpgradeOpensNoTunnel() throws IOException {
    Peer client =
        client()
            .send("GET http://a.test/ HTTP/1.1|Connection: Upgrade|Upgrade: x||")
            .send("GET http://b.test/ HTTP/1.1||");
    Peer host = accept();
    host.head();
    assertThat(host.send(OK).rest()).isEmpty();
    assertThat(client.rest()).endsWith("ok");
  }

  @Test
  void aSilentHostIsATimeoutAndAGarbledOneAFailure() throws IOException {
    timeouts = new Timeouts(timeouts.connect(), timeouts.request(), Duration.ofSeconds(1));
    Peer garbled = client().send("GET http://a.test/ HTTP/1.1||");
    accept().send("SSH-2.0||");
    assertThat(garbled.rest()).startsWith("HTTP/1.1 502");
    assertThat(client().send("GET http://a.test/ HTTP/1.1||").rest()).startsWith("HTTP/1.1 504");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GET / HTTP/1.1|Host: a.test||",
        "GET ftp://a.test/ HTTP/1.1||",
        "GET http://b.test\\@a.test/ HTTP/1.1||",
        "CONNECT a.test HTTP/1.1||",
        "POST http://a.test/ HTTP/1.1|Transfer-Encoding: gzip||",
        "POST http://a.test/ HTTP/1.1|Content-Length: 1|Content-Length: 2||",
        "nonsense||"
      })
  void aMalformedRequestReachesNoHost(String request) throws IOException {
    assertThat(client().send(request).rest()).startsWith("HTTP/1.1 400");
    proxy.close();
    assertThat(connections).isEmpty();
  }

  @Test
  void aHeadIsBoundedInSize() throws IOException {
    Peer client = client().send("GET http://a.test/ HTTP/1.1|X: " + "x".repeat(100_000));
    assertThat(client.rest()).startsWith("HTTP/1.1 431");
  }

  @Test
  void aHeadIsBoundedInTime() throws IOException {
    timeouts = new Timeouts(timeouts.connect(), Duration.ofMillis(200), Duration.ZERO);
    assertThat(client().send("GET http://a.test/ HTTP/1.1|").rest()).isEmpty();
    assertThat(client().rest()).isEmpty();
  }

  @Test
  void garbageClosesThatConnectionOnly() throws IOException {
    Peer bystander = tunnel("a.test:1");
    Random random = new Random(1);
    for (int i = 0; i < 100; i++) {
      byte[] garbage = new byte[1 + random.nextInt(300)];
      random.nextBytes(garbage);
      garbage[0] = (byte) "\5G\0".charAt(i % 3);
      Peer client = client();
      client.socket().getOutputStream().write(garbage);
      client.socket().shutdownOutput();
      assertThat(client.rest()).doesNotContain(" 200 ");
    }
    accept().send("alive");
    assertThat(bystander.until("alive")).isEqualTo("alive");
  }
}
