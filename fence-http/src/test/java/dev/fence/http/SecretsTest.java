package dev.fence.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Policy;
import dev.fence.proxy.FilteringProxy;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest extends ProxyFixture {
  private static final String SEND = "-H \"X-Key: $KEY\" ";

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--http2 ", "--http1.1 "})
  void theValueGoesIntoHeadersAndTheQueryAndNeverComesBack(String version) throws Exception {
    start(withSecret());
    String output =
        curl(version + SEND + "-i -u \"me:$KEY\" -d \"$KEY\" \"https://api.test/$KEY?k=$KEY\"");
    assertThat(seen())
        .contains("\"url\":\"/" + placeholder() + "?k=" + VALUE, "\"x-key\":\"" + VALUE)
        .contains("Basic " + base64("me:" + VALUE), "\"body\":\"" + placeholder());
    assertThat(output)
        .contains("x-echo: " + placeholder(), "?k=" + placeholder())
        .doesNotContain(VALUE, base64("me:" + VALUE).substring(8, 30));
  }

  @ParameterizedTest
  @ValueSource(strings = {VALUE, "short-one", "a/b+c=\"d e&0123456789-0123456789"})
  void theValueIsFoundInCompressedAndSplitBodies(String value) throws Exception {
    start(hosts().secret("KEY", () -> value + "\n", "api.test"));
    assertThat(curl(SEND + "--compressed https://api.test/gzip"))
        .isEqualTo("zipped é " + placeholder());
    assertThat(curl(SEND + "https://api.test/split")).isEqualTo("<" + placeholder() + ">");
    assertThat(curl(SEND + "--http1.1 \"https://api.test/?k=$KEY\""))
        .isEqualTo("{\"url\":\"/?k=%1$s\",\"key\":\"%1$s\",\"body\":\"\"}", placeholder());
  }

  @Test
  void aBodyThatCannotBeCheckedIsNotPassedOn() throws Exception {
    start(withSecret());
    assertThat(curl(SEND + "--compressed https://api.test/brotli")).contains("Content-Encoding br");
    assertThat(seen()).contains("\"accept-encoding\":\"gzip\"");
    assertThat(curl(SEND + "https://old.test/transfer")).contains("Transfer-Encoding gzip");
    assertThat(curl(SEND + "-H 'grpc-encoding: zstd' https://api.test/messages"))
        .contains("cannot be checked", "grpc-encoding zstd");
  }

  @Test
  void theValueIsFoundInCompressedGrpcMessages() throws Exception {
    start(withSecret());
    String plain = "\0\0\0\0" + (char) VALUE.length() + placeholder();
    assertThat(curl(SEND + "-i -H 'grpc-encoding: gzip' https://api.test/messages"))
        .endsWith(plain + plain)
        .doesNotContain("grpc-encoding");
  }

  @Test
  void theValueIsFoundAsOtherLibrariesEscapeIt() throws Exception {
    start(hosts().secret("KEY", () -> "ab>a/b+c-0123456789-0123456789===", "api.test"));
    assertThat(curl(SEND + "https://api.test/spellings"))
        .isEqualTo((placeholder() + " ").repeat(5) + base64(placeholder()));
  }

  @Test
  void otherHostsRedirectsAndPlainHttpGetThePlaceholder() throws Exception {
    start(withSecret().recordHttp(work.resolve("so-that-every-host-is-intercepted.har")));
    curl(SEND + "https://other.test/ http://api.test/");
    assertThat(seen()).contains(placeholder()).doesNotContain(VALUE);
    assertThat(curl(SEND + "-L https://api.test/redirect")).contains("/?k=" + placeholder());
    assertThat(seen().lines().filter(line -> line.contains(VALUE))).hasSize(1);
  }

  @Test
  void aMockGetsTheValue() throws Exception {
    start(withSecret().mockHost("old.test", server("plain")));
    assertThat(curl(SEND + "http://old.test/")).doesNotContain(VALUE);
    assertThat(seen()).contains(VALUE);
  }

  @Test
  void aSecretAllowsNoHost() throws Exception {
    start(FilteringProxy.builder().secret("KEY", () -> VALUE, "api.test"));
    assertThat(curl("-w %{http_code} http://api.test/")).endsWith("403");
  }

  @Test
  void aSupplierIsAskedForEachRequestAndMayFail() throws Exception {
    AtomicReference<String> token = new AtomicReference<>(VALUE);
    start(hosts().secret("KEY", () -> token.get().strip(), "api.test"));
    token.set("the-second-token");
    assertThat(curl(SEND + "https://api.test/")).doesNotContain("second");
    assertThat(seen()).contains("the-second-token");
    token.set(null);
    assertThat(curl(SEND + "https://api.test/")).contains("supplier of the secret KEY threw");
    assertThat(curl("https://api.test/version")).isEqualTo("2.0");
  }

  @Test
  void badSecretsAreRefusedWithoutShowingAValue() {
    assertThatThrownBy(() -> FilteringProxy.builder().secret("FENCE_UNSET", "a.test").start())
        .hasMessageContaining("export FENCE_UNSET");
    assertThatThrownBy(() -> hosts().secret("KEY", () -> VALUE + "\nX: y", "a.test").start())
        .hasMessageContaining("line break")
        .hasMessageNotContaining(VALUE);
    assertThatThrownBy(() -> hosts().secret(VALUE, "a.test")).hasMessageNotContaining(VALUE);
    assertThatThrownBy(() -> hosts().secret("KEY")).hasMessageContaining("needs the hosts");
    assertThatThrownBy(() -> hosts().secret("KEY", "*")).hasMessageContaining("any host");
    for (String secret : new String[] {"\"%s\"", "{\"hosts\": [\"a.test\"], \"value\": \"%s\"}"}) {
      assertThatThrownBy(
              () -> Policy.parse("{\"secrets\": {\"K\": " + secret.replace("%s", VALUE) + "}}"))
          .hasMessageContaining("never from a policy")
          .hasMessageNotContaining(VALUE);
    }
  }

  @Test
  void sandboxRuntimesMasksBecomeSecretsWhereTheyFit() {
    Policy policy =
        Policy.parse(
            """
            {"credentials": {"envVars": [
              {"name": "A", "mode": "mask", "injectHosts": ["a.test"]},
              {"name": "B", "mode": "mask", "injectHosts": ["a.test"], "extract": "x(.*)"}]}}""");
    assertThat(Policy.parse(policy.toJson()))
        .isEqualTo(
            Policy.parse(
                """
                {"secrets": {"A": {"hosts": ["a.test"]}}, "optionalSecrets": ["A"],
                 "environment": {"deny": ["B"]}}"""));
    assertThat(policy.warnings()).singleElement().asString().contains("B is hidden, not masked");
  }
}
