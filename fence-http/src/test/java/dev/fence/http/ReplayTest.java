package dev.fence.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import dev.fence.proxy.FilteringProxy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files are written with ' for ", and ` for a " inside a string. */
class ReplayTest extends ProxyFixture {
  private static String har(String... entries) {
    String text = "{'log': {'pages': [{}], 'entries': [\n" + String.join(",\n", entries) + "]}}";
    return text.replace('\'', '"').replace("`", "\\\"");
  }

  private FilteringProxy.Builder replaying(String... entries) throws IOException {
    return FilteringProxy.builder()
        .replayHttp(Files.writeString(work.resolve("a.har"), har(entries)));
  }

  private static String get(String url, String answer) {
    return entry("'method': 'GET', 'url': '" + url + "'", answer);
  }

  private static String post(String postData, String answer) {
    return entry("'method': 'POST', 'url': 'https://a.test/', 'postData': " + postData, answer);
  }

  private static String entry(String request, String answer) {
    return "{'request': {"
        + request
        + "}, 'response': {'status': 200, 'content': {'text': '"
        + answer
        + "'}}}";
  }

  @Test
  void repeatsComeInOrderAndThenTheLastAgain() throws Exception {
    String at = "{'startedDateTime': '2020-01-01T00:00:0%sZ', %s";
    start(
        replaying(
            at.formatted(2, get("https://a.test/?a=1&b=x+y", "B").substring(1)),
            at.formatted(1, get("https://a.test:443?b=x%20y&a=1", "A").substring(1)),
            at.formatted(3, get("https://a.test/never", "C").substring(1))));
    assertThat(curl("'https://a.test/?b=x+y&a=1' ".repeat(3))).isEqualTo("ABB");
    assertThat(proxy.unreplayedRequests()).containsExactly("GET https://a.test/never");
  }

  @Test
  void bodiesAreComparedByStructureWithoutTheIgnoredNames() throws Exception {
    start(
        replaying(
                post("{'text': '{`a`: [1, 2.0], `b`: {`ts`: 1, `c`: `x`}}'}", "json"),
                post(
                    "{'mimeType': 'application/x-www-form-urlencoded', 'text': 'a=1&b=2&ts=1'}",
                    "form"),
                post(
                    "{'mimeType': 'multipart/form-data; boundary=old', 'text': '--old\\r\\n"
                        + "Content-Disposition: form-data; name=`a`\\r\\n\\r\\n1\\r\\n--old--\\r\\n'}",
                    "parts"))
            .ignoreInReplay("ts"));
    String site = " 'https://a.test/?ts=9'";
    assertThat(curl("-d '{\"b\":{\"c\":\"x\",\"ts\":7},\"a\":[1,2]}'" + site)).isEqualTo("json");
    assertThat(curl("-d 'ts=5&b=2&a=1'" + site)).isEqualTo("form");
    assertThat(curl("-F a=1" + site)).isEqualTo("parts");
    assertThat(curl("-d '{\"b\":{\"c\":\"x\"},\"a\":[2,1]}'" + site))
        .contains("with another body", "ignoreInReplay");
  }

  @Test
  void aMissNamesTheNearestEntryAndNeverGoesLive() throws Exception {
    start(
        replaying(get("https://api.test/users/1", ""), get("https://api.test/orders/17", ""))
            .mapHost("api.test", server("plain")));
    assertThat(curl("-w %{http_code} https://api.test/orders/18"))
        .contains("GET https://api.test/orders/18 is not in the recording")
        .contains("entry 2, GET https://api.test/orders/17, with another path")
        .endsWith("502");
    assertThat(curl("http://api.test/users/1")).contains("another scheme");
    assertThat(curl("-w %{http_code} http://unrecorded.test/")).endsWith("403");
    assertThat(seen()).isEmpty();
  }

  @Test
  void aDenyAndAMockGoBeforeTheRecording() throws Exception {
    start(
        replaying(get("http://a.test/version", "a"), get("http://b.test/version", "b"))
            .denyDomain("a.test")
            .mockHost("b.test", server("plain")));
    assertThat(curl("http://a.test/version")).contains("denyDomain");
    assertThat(curl("http://b.test/version")).isEqualTo("1.1");
  }

  /** As Chromium 156, Firefox 153 and mitmproxy 12 saved the same requests, but for white space. */
  @ParameterizedTest
  @ValueSource(strings = {"chromium.har", "firefox.har", "mitmproxy.har"})
  void theFilesOfOtherToolsAreReplayed(String name) throws Exception {
    try (InputStream file = ReplayTest.class.getResourceAsStream(name)) {
      Files.copy(file, work.resolve(name));
    }
    start(FilteringProxy.builder().replayHttp(work.resolve(name)));
    String site = " https://api.test/";
    assertThat(curl("-L --compressed" + site + "{gzip,brotli,empty,count,count,redirect}"))
        .isEqualTo("zipped ésqueezed é12/moved");
    assertThat(curl(site + "{binary,latin} | od -An -tx1")).isEqualTo("00 ff fe 01 63 61 66 e9");
    assertThat(curl("-i" + site + "gzip")).doesNotContainIgnoringCase("content-encoding");
    assertThat(curl(site + "'echo?a=1&q=caf%C3%A9%20x'")).isEqualTo("/echo?q=caf%C3%A9+x&a=1");
    assertThat(curl("-d '{\"a\":1,\"b\":\"\\u00e9\"}'" + site + "echo")).contains("\"b\":\"é\"");
    assertThat(curl("-d 'y=%C3%A9&x=1+2'" + site + "echo")).isEqualTo("/echo x=1+2&y=%C3%A9");
    assertThat(curl("-F k=v" + site + "upload")).isEqualTo("/upload");
    String send = "' | curl -sS -H Content-Type: --data-binary @-" + site + "bytes";
    assertThat(sh("printf '\\0\\377\\376\\1" + send)).isEqualTo("/bytes");
    assertThat(sh("printf '\\0\\377\\375\\1" + send)).contains("with another body");
    assertThat(proxy.unreplayedRequests()).isSubsetOf("GET https://api.test/");
  }

  @Test
  void theHabitsOfBrowsersAreUnderstood() throws Exception {
    start(
        replaying(
            get("data:image/png;base64,AA", ""),
            "{'request': {'method': 'GET', 'url': 'https://ads.test/'}, 'response': {'status': 0}}",
            """
            {'request': {'method': 'GET', 'url': 'https://a.test/café#top'},
             'response': {'status': 304, 'statusText': '', 'httpVersion': 'h3', 'headers': [
                {'name': ':status', 'value': '304'}, {'name': 'content-encoding', 'value': 'br'},
                {'name': 'content-length', 'value': '1'}, {'name': 'set-cookie', 'value': 'a=1\\nb=2'}],
              'content': {'mimeType': 'text/plain; charset=iso-8859-1', 'text': 'é!'}}}""",
            post(
                "{'mimeType': 'application/x-www-form-urlencoded', 'text': '',"
                    + " 'params': [{'name': 'a', 'value': 'x y'}]}",
                "params"),
            entry("'method': 'PUT', 'url': 'https://a.test/', 'bodySize': 99", "any")));
    assertThat(curl("-i https://a.test/caf%C3%A9 | iconv -f latin1 -t utf-8"))
        .contains(" 200", "set-cookie: a=1", "set-cookie: b=2")
        .doesNotContain("content-encoding")
        .endsWith("é!");
    assertThat(curl("-d a=x+y https://a.test/")).isEqualTo("params");
    assertThat(curl("-X PUT -d unknown https://a.test/")).isEqualTo("any");
    assertThat(proxy.unreplayedRequests()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE"})
  void aByteOrderMarkAndWindowsLineEndsChangeNothing(String charset) throws Exception {
    String text = "\ufeff" + har(get("http://a.test/", "é")).replace("\n", "\r\n");
    Path file = Files.writeString(work.resolve("a.har"), text, Charset.forName(charset));
    start(FilteringProxy.builder().replayHttp(file));
    assertThat(curl("http://a.test/")).isEqualTo("é");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          7                                          | request.url is missing
          {'request': {'url': 'https://b.test/'}}    | request.method is missing
          {'request': {'method': 'GET', 'url': '/'}, 'response': {'status': 200}} | not an absolute
          {R, 'response': {'status': 'OK'}}          | response.status
          {R, 'response': {'status': 200, 'headers': {'a': 'b'}}} | response.headers is not a list
          {R, 'response': {'status': 200, 'headers': [{'name': 'a b'}]}} | invalid header a b
          {R, 'response': {'status': 200, 'content': {'text': '*', 'encoding': 'base64'}}} | not valid base64
          {R, 'response': {'status': 200, 'content': {'text': {}}}} | text is not a string
          {R, 'response':                            | not valid JSON
          """)
  void aBadEntryIsNamed(String entry, String problem) throws IOException {
    String request = "'request': {'method': 'GET', 'url': 'https://b.test/'}";
    FilteringProxy.Builder builder =
        replaying(get("http://a.test/", ""), entry.replace("R", request));
    assertThatThrownBy(builder::start)
        .isInstanceOf(SandboxException.class)
        .hasMessageContainingAll("a.har", "entry 2 at line 3", problem);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                              | not a HAR file
          []                              | not a HAR file
          {"log": {}}                     | not a HAR file
          {"log": {"entries": [           | not valid JSON
          {"log": {"_formatVersion": 2}}  | a later release
          PK                              | unpack it
          """)
  void aFileThatIsNoRecordingIsRefused(String text, String problem) throws IOException {
    FilteringProxy.Builder builder = FilteringProxy.builder().replayHttp(work.resolve("a.har"));
    assertThatThrownBy(builder::start).hasMessageContaining("no such file");
    Files.writeString(work.resolve("a.har"), text);
    assertThatThrownBy(builder::start).hasMessageContaining(problem);
  }
}
