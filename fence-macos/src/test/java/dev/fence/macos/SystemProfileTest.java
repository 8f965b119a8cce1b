package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the profile says about sockets, services and programs. */
class SystemProfileTest {
  private ProfileReader profile;

  private void plan(Settings settings) {
    Profile.Ports ports = new Profile.Ports(List.of(3128, 1080), List.of(8080));
    profile = new ProfileReader(Planned.source(Planned.rules(settings, "/work.test"), ports));
  }

  private boolean reaches(String address) {
    return address.startsWith("/")
        ? profile.allowsFile("network-outbound", address)
        : profile.allows("network-outbound", Map.of("remote", address));
  }

  private boolean listens(String address) {
    return profile.allows("network-inbound", Map.of("local", address));
  }

  @Test
  void anAllowedHostOpensNothingButTheProxy() {
    plan(CheckedSettings.EMPTY.with(Key.ALLOWED_DOMAINS, "*"));
    assertThat(List.of("tcp localhost:3128", "tcp localhost:1080")).allMatch(this::reaches);
    assertThat(
            List.of(
                "tcp localhost:31280",
                "udp localhost:3128",
                "tcp 192.0.2.1:3128",
                "udp 192.0.2.1:53",
                NetworkSection.RESOLVER))
        .noneMatch(this::reaches);
  }

  @Test
  void localPortsOpenOneByOneOrAllButTheDenied() {
    plan(CheckedSettings.EMPTY.with(Key.LOCAL_PORTS, "5432"));
    assertThat(reaches("tcp localhost:5432")).isTrue();
    assertThat(reaches("tcp localhost:5433")).isFalse();

    plan(
        CheckedSettings.EMPTY
            .with(Key.ALLOW_LOCAL_OUTBOUND, true)
            .with(Key.DENIED_DOMAINS, "localhost:22"));
    assertThat(reaches("tcp localhost:5433")).isTrue();
    assertThat(reaches("tcp localhost:22") || reaches("tcp 192.0.2.1:5433")).isFalse();
  }

  @Test
  void listeningTakesAGrantAndOpensNoWayOut() {
    plan(CheckedSettings.EMPTY);
    assertThat(listens("tcp localhost:8080")).isTrue();
    assertThat(listens("tcp localhost:8081") || listens("udp localhost:8081")).isFalse();
    assertThat(profile.allows("network-bind", Map.of("local", "udp 0.0.0.0:0"))).isTrue();

    plan(CheckedSettings.EMPTY.with(Key.ALLOW_LOCAL_BINDING, true));
    assertThat(listens("tcp localhost:8081")).isTrue();
    assertThat(reaches("tcp localhost:8081")).isFalse();
  }

  @Test
  void unixSocketsGoByPath() {
    plan(
        CheckedSettings.EMPTY
            .with(Key.ALLOW_WRITE, ".")
            .with(Key.ALLOW_UNIX_SOCKETS, "/run.test/*.sock"));
    assertThat(List.of("/run.test/a.sock", Planned.SCRATCH.temp() + "/.java_pid7"))
        .allMatch(this::reaches);
    assertThat(List.of("/run.test/a", "/work.test/s", Planned.SCRATCH.root() + "/.java_pid7"))
        .noneMatch(this::reaches);

    plan(
        CheckedSettings.EMPTY.with(Key.ALLOW_ALL_UNIX_SOCKETS, true).with(Key.DENY_READ, "hidden"));
    assertThat(reaches("/work.test/s")).isTrue();
    assertThat(List.of("/work.test/hidden/s", NetworkSection.RESOLVER, "tcp localhost:22"))
        .noneMatch(this::reaches);
  }

  @Test
  void machServicesGoByNameOrPattern() {
    plan(
        CheckedSettings.EMPTY
            .with(Key.MACH_LOOKUP, List.of("test.one", "test.many.*", "\") (allow default"))
            .with(Key.MACH_REGISTER, "test.own"));
    assertThat(List.of("test.one", "test.many.a.b", "com.apple.system.opendirectoryd.libinfo"))
        .allMatch(name -> profile.allows("mach-lookup", Map.of("global-name", name)));
    assertThat(List.of("test.one2", "test-many.a", "test.own", "com.apple.SecurityServer"))
        .noneMatch(name -> profile.allows("mach-lookup", Map.of("global-name", name)));
    assertThat(profile.allows("mach-register", Map.of("global-name", "test.own"))).isTrue();
    assertThat(profile.allows("mach-register", Map.of("global-name", "test.one"))).isFalse();
  }

  @Test
  void onlyProgramsThatAreDeniedWholeCannotBeExecuted() {
    plan(CheckedSettings.EMPTY.with(Key.DENY_COMMANDS, List.of("c++", "git push")));
    assertThat(List.of("/usr/bin/c++", "/sbin/shutdown", "/opt/mkfs.ext4", "/x/C++"))
        .noneMatch(path -> profile.allowsFile("process-exec", path));
    assertThat(List.of("/usr/bin/git", "/usr/bin/cc", "/c++/tool"))
        .allMatch(path -> profile.allowsFile("process-exec", path));
  }

  @Test
  void otherProcessesAreOutOfReach() {
    plan(CheckedSettings.EMPTY);
    for (String operation : List.of("signal", "process-info-pidinfo")) {
      assertThat(profile.allows(operation, Map.of("target", "same-sandbox"))).isTrue();
      assertThat(profile.allows(operation, Map.of("target", "others"))).isFalse();
    }
    assertThat(profile.allows("sysctl-read", Map.of("sysctl-name", "kern.osversion"))).isTrue();
    assertThat(profile.allows("sysctl-read", Map.of("sysctl-name", "kern.procargs2"))).isFalse();
  }

  @Test
  void runtimesGetWhatTheyAskForAtStart() {
    plan(CheckedSettings.EMPTY);
    assertThat(looksUp("com.apple.SystemConfiguration.configd")).isTrue();
    assertThat(profile.allows("sysctl-write", Map.of("sysctl-name", "kern.tcsm_enable"))).isTrue();
    assertThat(profile.allows("sysctl-write", Map.of("sysctl-name", "kern.hostname"))).isFalse();
    // With the resolver closed, InetAddress.getLocalHost falls back on getifaddrs, which reads
    // this.
    assertThat(profile.allows("sysctl-read", Map.of("sysctl-name", "net.routetable.0.0.3.0")))
        .isTrue();
  }

  private boolean looksUp(String service) {
    return profile.allows("mach-lookup", Map.of("global-name", service));
  }
}
