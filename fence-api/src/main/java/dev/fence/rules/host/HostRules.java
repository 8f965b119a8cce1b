package dev.fence.rules.host;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which hosts may be reached. A deny beats everything; then a mapping, a loopback port or
 * an allow rule grants. Immutable. It looks nothing up, and no host text makes it throw.
 */
public final class HostRules {
  private static final String GUARDED =
      "no grant is suggested, since such an address leads to this machine or to its credentials;"
          + " only a rule that names the address allows it";

  private static final List<Host> LOOPBACKS =
      List.of(Host.of(AddressGuard.LOOPBACK_V4), Host.of(AddressGuard.LOOPBACK_V6));

  private final List<HostPattern> allowed;
  private final List<HostPattern> denied;
  private final Map<Endpoint, Endpoint> mappings = new LinkedHashMap<>();

  /** The mappings that lead to a mock, and those that lead nowhere since a recording answers. */
  private final Set<Endpoint> mocked = new HashSet<>();

  private final Set<Endpoint> replayed = new HashSet<>();
  private final LocalPorts local;
  private final @Nullable ProxyUrl parentProxy;
  private final @Nullable ProxyUrl upstreamProxy;

  /** Every port that a rule names. All the others share one fate, that of port 0. */
  private final SortedSet<Integer> namedPorts = new TreeSet<>();

  private HostRules(Settings settings, Set<Endpoint> recorded) {
    allowed = settings.list(Key.ALLOWED_DOMAINS).stream().map(HostPattern::parse).toList();
    denied =
        settings.list(Key.DENIED_DOMAINS).stream()
            .map(HostPattern::parse)
            .flatMap(HostPattern::inEitherStandard)
            .toList();
    settings.map(Key.HOSTS).forEach((name, to) -> mappings.put(endpoint(name), endpoint(to)));
    for (Map.Entry<String, String> mock : settings.map(Key.MOCKS).entrySet()) {
      for (Endpoint from : spellings(endpoint(mock.getKey()))) {
        mappings.put(from, endpoint(mock.getValue()));
        mocked.add(from);
      }
    }
    for (Endpoint host : recorded) {
      for (Endpoint from : spellings(host)) {
        if (Collections.disjoint(mocked, List.of(from, new Endpoint(from.host(), 0)))) {
          mappings.put(from, from);
          replayed.add(from);
        }
      }
    }
    local = LocalPorts.of(settings);
    parentProxy = proxy(settings, Key.PARENT_PROXY);
    boolean passOn = settings.text(Key.DEFAULT_ACTION).orElse("deny").equals("proxy");
    upstreamProxy = passOn ? proxy(settings, Key.UPSTREAM_PROXY) : null;
    if (passOn && upstreamProxy == null) {
      throw Text.invalid(
          Key.DEFAULT_ACTION.path(), "proxy", "set " + Key.UPSTREAM_PROXY.path() + " too");
    }
    allowed.forEach(rule -> namedPorts.add(rule.port()));
    denied.forEach(rule -> namedPorts.add(rule.port()));
    mappings.keySet().forEach(from -> namedPorts.add(from.port()));
    namedPorts.addAll(local.listed());
    namedPorts.remove(0);
  }

  /** Compiles the network settings. */
  public static HostRules of(Settings settings) {
    return of(settings, Set.of());
  }

  /** Compiles the network settings, and allows the hosts that a recording answers for. */
  public static HostRules of(Settings settings, Set<Endpoint> recorded) {
    return new HostRules(settings, recorded);
  }

  /** Clients turn {@code localhost} into an address without asking anyone. */
  private static List<Endpoint> spellings(Endpoint endpoint) {
    return endpoint.host().isLocalName() && endpoint.port() != 0
        ? Stream.concat(Stream.of(endpoint.host()), LOOPBACKS.stream())
            .map(host -> new Endpoint(host, endpoint.port()))
            .toList()
        : List.of(endpoint);
  }

  public static void validate(Key key, String value) {
    switch (key) {
      case ALLOWED_DOMAINS, DENIED_DOMAINS -> HostPattern.parse(value);
      case UPSTREAM_PROXY, PARENT_PROXY -> ProxyUrl.parse(key.path(), value);
      default -> {
        if (Endpoint.parsePort(value) < 0) {
          throw Text.invalid("port", value, "give a number from 1 to 65535");
        }
      }
    }
  }

  public static void validateMapping(String name, String target) {
    endpoint(name);
    endpoint(target);
  }

  public static void validateMock(String name, String target) {
    endpoint(name);
    if (endpoint(target).port() == 0) {
      throw Text.invalid("address of a mock", target, "give it with its port, as ADDRESS:PORT");
    }
  }

  public static void validateSecretHost(String pattern) {
    if (HostPattern.parse(pattern).isAny()) {
      throw Text.invalid(
          "host of a secret", pattern, "any host could then take it; name the hosts that need it");
    }
  }

  /** Returns an address as the target of a mapping is written. */
  public static String mappingTarget(InetSocketAddress address) {
    String host =
        address.isUnresolved() ? address.getHostString() : Host.of(address.getAddress()).text();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
  }

  private static Endpoint endpoint(String text) {
    Endpoint endpoint = text.matches("[0-9]{1,5}") ? null : Endpoint.parse(text);
    if (endpoint == null) {
      throw Text.invalid(
          "host mapping",
          ProxyUrl.redact(text),
          "give one name or IP address, with an optional :port from 1 to 65535");
    }
    return endpoint;
  }

  private static @Nullable ProxyUrl proxy(Settings settings, Key key) {
    return settings.text(key).map(url -> ProxyUrl.parse(key.path(), url)).orElse(null);
  }

  /** Returns whether any connection at all could be allowed. */
  public boolean allowsAnything() {
    return !allowed.isEmpty()
        || !mappings.isEmpty()
        || local.all()
        || !local.listed().isEmpty()
        || upstreamProxy != null;
  }

  /** Judges a name or address, with no lookup. Port 0 asks whether any port is allowed. */
  public Verdict check(String host, int port) {
    Host parsed = Host.parse(host);
    if (parsed == null) {
      return Verdict.forbid("default (malformed host)", "use a valid name or IP address");
    }
    Verdict verdict = checkPort(parsed, port);
    if (port != 0 || verdict.allowed()) {
      return verdict;
    }
    return namedPorts.stream()
        .map(named -> checkPort(parsed, named))
        .filter(Verdict::allowed)
        .findFirst()
        .orElse(verdict);
  }

  /** Here port 0 stands for a port that no rule names. */
  private Verdict checkPort(Host host, int port) {
    Verdict denial = denial(host, port);
    if (denial != null) {
      return denial;
    }
    Endpoint mapped = mappingKey(host, port);
    if (mapped != null) {
      String verb =
          mocked.contains(mapped)
              ? "mockHost"
              : replayed.contains(mapped) ? "replayHttp" : "mapHost";
      return Verdict.allow(verb + "(" + mapped + ")");
    }
    if (host.isLocalName()) {
      Verdict v4 = grant(LOOPBACKS.get(0), port);
      Verdict v6 = grant(LOOPBACKS.get(1), port);
      return v4.allowed() || !v6.allowed() ? v4 : v6;
    }
    return grant(host, port);
  }

  private @Nullable Verdict denial(Host host, int port) {
    InetAddress address = host.isLocalName() ? AddressGuard.LOOPBACK_V4 : host.address();
    List<Host> forms =
        address == null ? List.of() : AddressGuard.forms(address).stream().map(Host::of).toList();
    for (HostPattern rule : denied) {
      if (rule.coversPort(port)
          && (rule.coversHost(host)
              || (rule.isExactly("localhost") && host.isLocal())
              || forms.stream().anyMatch(rule::coversHost))) {
        return Verdict.forbid("denyDomain(" + rule + ")", "remove that rule");
      }
    }
    return null;
  }

  private Verdict grant(Host host, int port) {
    AddressGuard.Zone zone = host.address() == null ? null : AddressGuard.zoneOf(host.address());
    boolean shut = false;
    for (HostPattern rule : allowed) {
      if (rule.matches(host, port) && (zone == null || rule.isAsNarrowAs(zone))) {
        shut = local.switchedOff() && host.isLocal() && rule.port() == 0;
        if (!shut) {
          return Verdict.allow("allowDomain(" + rule + ")");
        }
      }
    }
    if (shut && port != 0) {
      return Verdict.needsSetting(
          "allowLocalOutbound: false",
          "only a host rule that names the port, "
              + Text.quoted(host.withPort(port))
              + ", allows it");
    }
    if (host.isLocal()) {
      return local.check(port);
    }
    boolean otherPorts = allowed.stream().anyMatch(rule -> rule.coversHost(host));
    String remedy = "add allowDomain(" + Text.quoted(host.withPort(otherPorts ? port : 0)) + ")";
    if (zone != null) {
      return Verdict.forbid("address guard (" + zone.kind() + ")", GUARDED);
    }
    return Verdict.notGranted(
        allowsAnything() ? "default (no host rule allows it)" : "default (no network)", remedy);
  }

  /**
   * Judges an address that an allowed name has resolved to. It passes unless a rule denies it, or
   * it is guarded and not allowed itself.
   */
  public Verdict checkResolved(InetAddress address, int port) {
    Host host = Host.of(address);
    Verdict denial = denial(host, port);
    if (denial != null) {
      return denial;
    }
    AddressGuard.Zone zone = AddressGuard.zoneOf(address);
    if (zone == null) {
      return Verdict.allow("default (an ordinary address)");
    }
    Verdict own = grant(host, port);
    return own.allowed()
        ? own
        : Verdict.forbid(
            "address guard (resolves to " + host.text() + ", " + zone.kind() + ")", GUARDED);
  }

  /** Returns whether no rule or guard covers a host, so that a prompt or a proxy may decide. */
  public boolean isUnlisted(String host, int port) {
    Host parsed = Host.parse(host);
    Verdict verdict = check(host, port);
    return parsed != null && !parsed.isLocal() && !verdict.allowed() && !verdict.explicit();
  }

  /** Returns whether a rule other than {@code *} allows, denies or maps a host, at any port. */
  public boolean mentions(Host host) {
    return maps(host) || patterns().anyMatch(rule -> !rule.isAny() && rule.coversHost(host));
  }

  /** Returns whether a rule with no wildcard allows, denies or maps a name, at any port. */
  public boolean names(Host host) {
    return maps(host) || patterns().anyMatch(rule -> rule.isExactly(host.text()));
  }

  /** Returns whether a host is mapped, at any port. */
  public boolean maps(Host host) {
    return mappings.keySet().stream().anyMatch(from -> from.host().equals(host));
  }

  private Stream<HostPattern> patterns() {
    return Stream.concat(allowed.stream(), denied.stream());
  }

  /** Returns where the connections to a mapped host go. */
  public Optional<Endpoint> mapping(Host host, int port) {
    return Optional.ofNullable(mappingKey(host, port))
        .map(mappings::get)
        .map(target -> target.orPort(port));
  }

  /** Returns whether a host's {@link #mapping} is a mock, which speaks plain HTTP. */
  public boolean isMocked(Host host, int port) {
    return mocked.contains(mappingKey(host, port));
  }

  /** Returns whether a recording answers for a host, so that it must not be dialled. */
  public boolean isReplayed(Host host, int port) {
    return replayed.contains(mappingKey(host, port));
  }

  private @Nullable Endpoint mappingKey(Host host, int port) {
    for (Endpoint key : List.of(new Endpoint(host, port), new Endpoint(host, 0))) {
      if (mappings.containsKey(key)) {
        return key;
      }
    }
    return null;
  }

  /** Returns the proxy that the policy names for allowed traffic. */
  public Optional<ProxyUrl> parentProxy() {
    return Optional.ofNullable(parentProxy);
  }

  /** Returns the proxy that takes unlisted hosts, if the default action is to pass them on. */
  public Optional<ProxyUrl> upstreamProxy() {
    return Optional.ofNullable(upstreamProxy);
  }

  /** Returns whether every loopback port is open, but for the {@link #deniedLocalPorts}. */
  public boolean allowsEveryLocalPort() {
    return opensLocal(0);
  }

  /** Returns the loopback ports that rules name and open, in order. */
  public List<Integer> localPorts() {
    return localPortsByOpenness().getOrDefault(true, List.of());
  }

  /** Returns the loopback ports that rules name and that stay closed, in order. */
  public List<Integer> deniedLocalPorts() {
    return localPortsByOpenness().getOrDefault(false, List.of());
  }

  private Map<Boolean, List<Integer>> localPortsByOpenness() {
    return namedPorts.stream().collect(Collectors.partitioningBy(this::opensLocal));
  }

  /** A mapped port is not open: its connections must go elsewhere. */
  private boolean opensLocal(int port) {
    return LOOPBACKS.stream().allMatch(host -> mappingKey(host, port) == null)
        && LOOPBACKS.stream().anyMatch(host -> checkPort(host, port).allowed());
  }
}
