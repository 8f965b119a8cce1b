package dev.fence.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import org.junit.jupiter.api.Test;

class RecordingTest extends ProxyFixture {
  private Path har() {
    return work.resolve("new/calls.har");
  }

  private JsonNode entries() throws IOException {
    proxy.close();
    return new ObjectMapper().readTree(har().toFile()).at("/log/entries");
  }

  @Test
  void whatWasRecordedIsReplayedWithNoRequestToTheHost() throws Exception {
    String script =
        """
        curl -sS --compressed https://api.test/gzip http://api.test/version https://old.test/version
        curl -sS https://api.test/count https://api.test/count
        curl -sS https://api.test/binary | tee binary | od -An -tx1
        curl -sS --data-binary @binary https://api.test/length
        echo '{"a": 1}' | gzip | curl -sS --data-binary @- -H 'Content-Encoding: gzip' https://api.test/length
        curl -sS --http1.1 -H 'Expect: 100-continue' --expect100-timeout 100 -T binary https://api.test/length
        curl -sS https://api.test/big | cksum
        curl -sS -w '%{http_code} %{redirect_url}' https://api.test/empty https://api.test/redirect
        curl -sSI -o /dev/null -w '%{http_code}' https://api.test/big
        curl -s --http1.1 https://old.test/cut >/dev/null || echo cut short
        """;
    start(hosts().recordHttp(har()));
    String live = sh(script);
    String requests = seen();
    start(FilteringProxy.builder().replayHttp(har()));
    assertThat(sh(script)).isEqualTo(live).contains("zipped é", "00 ff fe 01", "cut short");
    assertThat(proxy.unreplayedRequests()).isEmpty();
    assertThat(seen()).isEqualTo(requests);
  }

  @Test
  void theFileIsValidAndReadableAndHoldsNoCredential() throws Exception {
    start(withSecret().recordHttp(har()));
    curl(
        "--compressed -u me:password -b id=crumb -H \"X-Key: $KEY\" -H 'X-Api-Key: mine'"
            + " \"https://api.test/gzip?k=$KEY\" https://other.test/?leaked="
            + VALUE);
    JsonNode entry = entries().get(0);
    assertThat(har())
        .content()
        .doesNotContain(VALUE, placeholder(), "crumb", "mine", "\"authorization\"");
    assertThat(entry.at("/response/content/text").asText()).isEqualTo("zipped é __secret_KEY__");
    assertThat(entry.at("/request/queryString/0/value").asText()).isEqualTo("__secret_KEY__");
    assertThat(OffsetDateTime.parse(entry.get("startedDateTime").asText())).isNotNull();
    assertThat(entry.get("timings").fieldNames())
        .toIterable()
        .containsOnly("send", "wait", "receive");
    assertThat(entry.get("request").fieldNames())
        .toIterable()
        .contains("httpVersion", "cookies", "headers", "headersSize", "bodySize");
    assertThat(entry.get("response").fieldNames())
        .toIterable()
        .contains("statusText", "httpVersion", "cookies", "redirectURL", "headersSize", "bodySize");

    start(FilteringProxy.builder().secret("KEY", () -> "dummy", "api.test").replayHttp(har()));
    assertThat(curl("https://api.test/gzip?k=$KEY")).isEqualTo("zipped é " + placeholder());
    start(FilteringProxy.builder().replayHttp(har()));
    assertThat(curl("https://api.test/gzip?k=anything")).startsWith("zipped");
  }

  @Test
  void aCredentialHeaderCanBeKept() throws Exception {
    start(hosts().recordHttp(har()).keepInRecording("Set-Cookie"));
    curl("-o /dev/null https://api.test/gzip");
    assertThat(entries().at("/0/response/headers").toString()).contains("session=crumb");
  }

  @Test
  void grpcAndEventsAreRecordedAsTheyPass() throws Exception {
    start(hosts().recordHttp(har()));
    node(TerminationTest.GRPC);
    sh("curl -sN https://api.test/events | { read a; curl -s https://api.test/release; cat; }");
    start(FilteringProxy.builder().replayHttp(har()));
    String call =
        "printf '\\0\\0\\0\\0\\4real\\0\\0\\0\\0\\4talk' | curl -sS --data-binary @- -D - -o /dev/null"
            + " -H 'Content-Type: application/grpc' https://api.test/grpc.Echo/Chat";
    assertThat(sh(call)).contains("\r\n\r\ngrpc-status: 0");
    assertThat(curl("https://api.test/events")).isEqualTo("data: first\n\ndata: second");
  }

  @Test
  void anEarlierFileStaysUntilThereIsANewRecording() throws Exception {
    Files.createDirectory(work.resolve("new"));
    Files.writeString(har(), "earlier");
    start(hosts().recordHttp(har()));
    start(hosts().recordHttp(har()));
    curl("https://api.test/");
    assertThat(har()).hasContent("earlier");
    assertThat(entries()).hasSize(1);
    assertThat(sh("ls -A new")).isEqualTo("calls.har");
  }

  @Test
  void aRecordingFollowsNoSymlink() throws Exception {
    start(hosts().recordHttp(har()));
    sh("curl -sS https://api.test/ && rmdir new && mkdir decoy && ln -s decoy new");
    assertThatThrownBy(proxy::close).hasMessageContaining("replaced by a symlink");
    assertThat(work.resolve("decoy")).isEmptyDirectory();
    assertThatThrownBy(() -> hosts().recordHttp(work.resolve("new")).start())
        .hasMessageContaining("name an ordinary file");
    assertThatThrownBy(() -> hosts().recordHttp(har()).replayHttp(har()).start())
        .hasMessageContaining("also the file to replay");
  }
}
