package dev.fence.clients;

import static com.github.tomakehurst.wiremock.client.WireMock.equalTo;
import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.ok;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import okhttp3.CertificatePinner;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WireMockTest {
  @RegisterExtension
  static final WireMockExtension MOCK =
      WireMockExtension.newInstance()
          .options(options().bindAddress("127.0.0.1").dynamicPort())
          .build();

  private static Sandbox.Builder mocking(String host) {
    return Sandbox.builder().mockHost(host, new InetSocketAddress("127.0.0.1", MOCK.getPort()));
  }

  @Test
  void okHttpReachesTheMockOverHttp2UnlessItPins() {
    MOCK.stubFor(
        get("/charge")
            .withHost(equalTo("pay.test"))
            .withHeader("Authorization", equalTo("Bearer the-real-key"))
            .willReturn(ok("approved")));
    try (Sandbox sandbox =
        mocking("pay.test").secret("KEY", () -> "the-real-key", "pay.test").build()) {
      Result plain = sandbox.run(Command.java(Charge.class));
      assertThat(plain.stdout()).as(plain.stderr()).isEqualTo("h2 approved");

      Result pinned = sandbox.run(Command.java(Charge.class, "sha256/" + "A".repeat(43) + "="));
      assertThat(pinned.violations()).map(Violation::rule).anyMatch(r -> r.contains("pinning"));
    }
  }

  @Test
  void mavenDownloadsFromAMockedRepository(@TempDir Path project) throws IOException {
    String parent = "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>";
    String pom =
        "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>";
    MOCK.stubFor(get("/test/parent/1/parent-1.pom").willReturn(ok(pom.formatted(parent))));
    Files.writeString(
        project.resolve("pom.xml"),
        pom.formatted("<parent>" + parent + "</parent><artifactId>child</artifactId>"));
    Files.writeString(
        project.resolve("settings.xml"),
        "<settings><localRepository>local</localRepository><mirrors><mirror><id>mock</id><mirrorOf>*"
            + "</mirrorOf><url>https://maven.test/</url></mirror></mirrors></settings>");
    Result result =
        mocking("maven.test")
            .workingDirectory(project)
            .allowWrite(project)
            .run("mvn", "-B", "-s", "settings.xml", "-gs", "settings.xml", "validate");
    assertThat(result.stdout()).contains("Downloaded from mock: https://maven.test/", "SUCCESS");
  }

  /** Calls the payment provider, with the pins that it is given. */
  static final class Charge {
    private Charge() {}

    public static void main(String[] pins) throws IOException {
      OkHttpClient client =
          new OkHttpClient.Builder()
              .certificatePinner(new CertificatePinner.Builder().add("pay.test", pins).build())
              .build();
      Request request =
          new Request.Builder()
              .url("https://pay.test/charge")
              .header("Authorization", "Bearer " + System.getenv("KEY"))
              .build();
      try (Response response = client.newCall(request).execute()) {
        System.out.print(response.protocol() + " " + response.body().string());
      }
      System.exit(0);
    }
  }
}
