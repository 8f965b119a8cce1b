package dev.fence.macos;

import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.host.HostRules;
import java.util.ArrayList;
import java.util.List;

/** The part of a profile about sockets. It can name ports, but no address other than localhost. */
final class NetworkSection {
  /** Whoever reaches this socket can send DNS queries for any name. */
  static final String RESOLVER = "/private/var/run/mDNSResponder";

  private static final String LISTEN = "network-bind network-inbound";
  private static final String CONNECT = "network-outbound";

  private NetworkSection() {}

  static void writePorts(ProfileText profile, Rules rules, Profile.Ports ports) {
    profile.heading("Network: the proxy and the allowed local ports");
    List<Filter> reachable = new ArrayList<>();
    HostRules hosts = rules.hosts();
    if (hosts.allowsEveryLocalPort() || ports.others().isPresent()) {
      List<Integer> closed = new ArrayList<>(hosts.deniedLocalPorts());
      ports.others().ifPresent(closed::addAll);
      profile.allow(CONNECT, remote("*"));
      profile.deny(CONNECT, closed.stream().map(NetworkSection::remote).toList());
    }
    hosts.localPorts().forEach(port -> reachable.add(remote(port)));
    ports.proxy().forEach(port -> reachable.add(remote(port)));
    profile.allow(CONNECT, reachable);

    // Gradle does not start without a datagram socket. This one can neither send nor receive.
    profile.allow("network-bind", Filter.of("local udp", "*:*"));
    if (rules.settings().flag(Key.ALLOW_LOCAL_BINDING)) {
      profile.allow("network-bind", Filter.of("local ip", "*:*"));
      profile.allow("network-inbound", Filter.of("local ip", "localhost:*"));
    }
    for (int port : ports.exposed()) {
      profile.allow("network-bind", Filter.of("local tcp", "*:" + port));
      profile.allow("network-inbound", Filter.of("local tcp", "localhost:" + port));
    }
  }

  private static Filter remote(Object port) {
    return Filter.of("remote tcp", "localhost:" + port);
  }

  static void writeUnixSockets(
      ProfileText profile, Rules rules, FileSection section, CommandFolder scratch) {
    FileRules files = rules.files();
    List<Filter> temp = PathFilters.trees(List.of(scratch.temp()));
    profile.heading("Unix sockets");
    profile.allow("system-socket", new Filter("(socket-domain AF_UNIX)"));
    profile.allow(LISTEN, PathFilters.granted(files.writeGrants()));
    if (rules.settings().flag(Key.ALLOW_ALL_UNIX_SOCKETS)) {
      profile.allow(CONNECT, Filter.of("prefix", "/"));
      profile.deny(CONNECT, section.hidden());
      profile.deny(CONNECT, section.readOnly());
      profile.deny(CONNECT, Filter.literal(RESOLVER));
    }
    profile.allow(CONNECT, PathFilters.granted(files.socketGrants()));
    profile.deny(LISTEN + " " + CONNECT, scratch.ofEveryCommand());
    profile.allow(LISTEN + " " + CONNECT, temp);
    profile.allow(CONNECT, PathFilters.exactly(List.of(scratch.shimSocket())));
  }
}
