package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Protection;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the templates open on macOS, in the profile that a STAND-IN is handed. */
class TemplateProfileTest {
  @TempDir(factory = ShortTempDir.class)
  Path folder;

  private ProfileReader profile;
  private String network;

  @BeforeEach
  void installStandIns() throws IOException {
    StandInBackend.install(folder);
  }

  private void launch(String template, String more) throws IOException {
    Path kept = folder.resolve("profile");
    try (Sandbox sandbox =
        StandInBackend.builder()
            .policy(Policy.parse("{\"extends\": \"" + template + "\"" + more + "}"))
            .workingDirectory(Files.createDirectories(folder.resolve("work")))
            .waive(Protection.VIOLATION_REPORTS)
            .setEnv("KEEP_PROFILE", kept.toString())
            .build()) {
      sandbox.run(Command.of("true"));
      network = sandbox.enforcement().detail(Protection.NETWORK);
    }
    profile = new ProfileReader(Files.readString(kept));
  }

  private boolean reaches(String address) {
    return profile.allows("network-outbound", Map.of("remote", "tcp " + address));
  }

  private boolean looksUp(String service) {
    return profile.allows("mach-lookup", Map.of("global-name", "com.apple." + service));
  }

  @Test
  void gradleReachesItsDaemonAndNoServiceOfTheHost() throws IOException {
    launch("gradle", ", \"network\": {\"allowLocalOutboundPorts\": [6379]}");
    assertThat(List.of("localhost:5000", "localhost:6379")).allMatch(this::reaches);
    assertThat(List.of("localhost:22", "localhost:5432", "192.0.2.1:5000"))
        .noneMatch(this::reaches);
    assertThat(network).contains("listens later");
    assertThat(looksUp("trustd.agent") || looksUp("FSEvents")).isFalse();
  }

  @Test
  void loopbackStaysClosedIfARuleSaysSoOrTheListenersAreUnknown() throws IOException {
    for (String rule :
        List.of(
            "\"macos\": {\"connectToOwnPorts\": false}",
            "\"network\": {\"allowLocalOutbound\": false}",
            "\"network\": {\"deniedDomains\": [\"localhost\"]}",
            "\"network\": {\"deniedDomains\": [\"localhost:5000\"]}")) {
      launch("maven", ", " + rule);
      assertThat(reaches("localhost:5000")).as(rule).isFalse();
    }
    Files.writeString(folder.resolve("netstat"), "#!/bin/sh\n");
    launch("maven", "");
    assertThat(reaches("localhost:5000")).isFalse();
  }

  @Test
  void servicesAreOpenOnlyWhereTheToolsNeedThem() throws IOException {
    launch("pip-install", "");
    assertThat(looksUp("trustd.agent")).isTrue();
    assertThat(looksUp("FSEvents") || reaches("localhost:5000")).isFalse();
    assertThat(network).contains("com.apple.trustd.agent", "outside the sandbox");

    launch("local-dev-server", "");
    assertThat(looksUp("FSEvents") && !looksUp("trustd.agent")).isTrue();

    launch("code", "");
    assertThat(looksUp("FSEvents") && looksUp("trustd.agent") && reaches("localhost:5000"))
        .isTrue();
    assertThat(looksUp("SecurityServer")).isFalse();
  }
}
