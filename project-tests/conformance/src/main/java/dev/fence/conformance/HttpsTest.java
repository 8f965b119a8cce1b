package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Event;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Session;
import dev.fence.Violation;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Secrets, mocks and recordings, with real clients that have not been told about them. */
final class HttpsTest extends Conformance {
  private static final String VALUE = "real-value-0123456789-abcdefghij";

  private Sandbox.Builder reaching(TlsHost host) {
    return writable()
        .mapHost("api.test", host.address())
        .mapHost("other.test", host.address())
        .trustCertificate(host.certificate)
        .secret("KEY", () -> VALUE, "api.test");
  }

  /** On macOS nothing but the proxy variables leads to a host. */
  private static Command unaware(Command command) {
    return TestHost.isLinux() ? Clients.withoutProxy(command) : command;
  }

  @Test
  void realClientsSendASecretThatTheyNeverSee() throws Exception {
    TlsHost host = closeLater(new TlsHost(outside));
    TestHost.shell(
        outside,
        "git init -q repo && cd repo && git -c user.name=a -c user.email=a@a.test commit -q"
            + " --allow-empty -m first && git update-server-info");
    Sandbox sandbox = closeLater(reaching(host).build());
    String placeholder = succeeds(sandbox.run("printenv", "KEY"));
    Command curl = sh("curl -sS -H \"Authorization: $KEY\" https://api.test/");
    Command python =
        python(
            """
            import os, ssl, urllib.request as web
            strict = ssl.create_default_context()
            strict.verify_flags |= ssl.VERIFY_X509_STRICT
            request = web.Request('https://api.test/', headers={'Authorization': os.environ['KEY']})
            print(web.urlopen(request, context=strict).read().decode())
            """);
    Command node =
        Command.of(
            "node",
            "-e",
            "require('https').get('https://api.test/', {headers: {authorization: process.env.KEY}},"
                + " answer => answer.pipe(process.stdout))");
    for (Command client :
        List.of(curl, unaware(curl), python, TestHost.isLinux() ? node : curl, java(Fetch.class))) {
      host.logins.clear();
      Result result = sandbox.run(client);
      assertThat(succeeds(result)).isEqualTo(placeholder).isNotEqualTo(VALUE);
      assertThat(host.logins).containsExactly(VALUE);
      assertThat(serious(result)).isEmpty();
    }

    succeeds(sandbox.run(sh("git ls-remote \"https://me:$KEY@api.test/repo/.git\" | grep HEAD")));
    String login = Base64.getEncoder().encodeToString(("me:" + VALUE).getBytes(UTF_8));
    assertThat(host.logins).contains("Basic " + login);

    host.logins.clear();
    succeeds(sandbox.run(sh("curl -sS -H \"Authorization: $KEY\" https://other.test/")));
    assertThat(host.logins).containsExactly(placeholder);
  }

  @Test
  void aClientThatPinsOrNamesAnotherHostIsReported() throws Exception {
    TlsHost host = closeLater(new TlsHost(outside));
    Sandbox sandbox = closeLater(reaching(host).build());
    String ownRoots = "curl --cacert " + host.certificate;
    String pinned = "curl --pinnedpubkey sha256//" + "A".repeat(43) + "=";
    for (String client : List.of(ownRoots, pinned)) {
      Result result = fails(sandbox.run(sh(client + " https://api.test/")));
      assertThat(reported(result, Violation.Kind.HOST, "api.test:443").rule()).contains("pinning");
    }
    for (String trick :
        List.of(
            "-H 'Host: other.test' https://api.test/",
            "--connect-to other.test:443:api.test:443 https://other.test/")) {
      Result result = fails(sandbox.run(sh("curl -f " + trick)));
      assertThat(reported(result, Violation.Kind.HOST, "api.test:443").rule())
          .contains("other.test", "another host");
    }
    assertThat(host.logins).isEmpty();
    succeeds(sandbox.run(sh(ownRoots + " https://other.test/")));
  }

  @Test
  void aSpareConnectionIsNotTakenForPinning() throws Exception {
    TlsHost host = closeLater(new TlsHost(outside));
    Command client =
        python(
            """
            import http.client, os, urllib.parse
            proxy = urllib.parse.urlparse(os.environ['https_proxy'])
            used, spare = (http.client.HTTPSConnection(proxy.hostname, proxy.port) for _ in 'ab')
            def ask():
                used.request('GET', '/', headers={'Authorization': 'x'})
                used.getresponse().read()
            used.set_tunnel('api.test')
            ask()
            spare.set_tunnel('api.test')
            spare.connect()
            spare.close()
            ask()
            """);
    Result result = reaching(host).run(client);
    succeeds(result);
    assertThat(host.logins).hasSize(2);
    assertThat(serious(result)).isEmpty();
  }

  @Test
  void aRecordingAnswersWhenTheHostIsGone() throws Exception {
    Path har = outside.resolve("calls.har");
    Servers.Web mock = closeLater(new Servers.Web());
    int port = mock.address().getPort();
    String local = TestHost.isLinux() ? " http://localhost:" + port + "/local" : "";
    Command client = unaware(sh("curl -fsS https://pay.test/charge http://pay.test/a" + local));
    String live =
        succeeds(
            sandbox()
                .mockHost("pay.test", mock.address())
                .allowLocalPort(port)
                .recordHttp(har)
                .run(client));
    assertThat(live).startsWith("hellohello");
    mock.paths.clear();

    Sandbox replay = closeLater(sandbox().defaultDenyRead().replayHttp(har).build());
    assertThat(replay.unreplayedRequests()).contains("GET https://pay.test/charge");
    assertThat(succeeds(replay.run(client))).isEqualTo(live);
    assertThat(replay.unreplayedRequests()).isEmpty();
    Result miss = fails(replay.run("curl", "-f", "https://pay.test/charges"));
    assertThat(reported(miss, Violation.Kind.REQUEST, "GET https://pay.test/charges").remedy())
        .contains("GET https://pay.test/charge,");
    assertThat(mock.paths).isEmpty();
  }

  @Test
  void aSessionHasTheSecretsAndTellsOfEachRequest() throws Exception {
    TlsHost host = closeLater(new TlsHost(outside));
    List<Event> events = new CopyOnWriteArrayList<>();
    Session session =
        closeLater(closeLater(reaching(host).onEvent(events::add).build()).openSession());
    session.grant(Sandbox.builder().allowDomain("more.test").toPolicy());
    String placeholder =
        succeeds(session.run(sh("curl -sS -H \"Authorization: $KEY\" https://api.test/?k=$KEY")));
    assertThat(host.logins).containsExactly(VALUE);
    eventually(
        "the request is told", () -> events.stream().anyMatch(e -> e.kind() == Event.Kind.HTTP));
    assertThat(events).map(Event::target).contains("https://api.test/?k=" + placeholder);
    assertThat(events).map(Event::toJson).noneMatch(json -> json.contains(VALUE));
    assertThatThrownBy(
            () -> session.grant(Sandbox.builder().secret("KEY", "other.test").toPolicy()))
        .hasMessageContaining("secrets");
  }

  /** Fetches with the JDK's own client. */
  static final class Fetch {
    private Fetch() {}

    public static void main(String[] args) throws Exception {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("https://api.test/"))
              .header("Authorization", System.getenv("KEY"))
              .build();
      System.out.print(
          HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
      System.exit(0);
    }
  }
}
