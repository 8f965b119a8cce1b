package dev.fence.linux.dns;

import dev.fence.policy.Verdict;
import dev.fence.rules.host.Host;
import dev.fence.spi.Egress;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The name server of one command. It asks no other server: a name that may be reached gets a
 * stand-in address, which tells the name again when the command connects to it. Thread-safe.
 */
public final class Names {
  private static final int LOOPBACK = 0x7f00_0001;
  private static final int MAX_RECENT = 256;
  private static final long LOOKUP_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** The queries seen so far of one refused lookup, which has a query per type and suffix. */
  private record Lookup(long startNanos, Set<String> queries) {}

  /** This machine's own name, and the domains that resolvers append, longest first. */
  private record Local(List<String> ownName, List<String> suffixes) {}

  private final Egress egress;

  private final ResolverFiles files;
  private final StandIns standIns = new StandIns();
  private final Map<String, Lookup> recent = new LinkedHashMap<>();
  private @Nullable Local local;
  private @Nullable Map<InetAddress, List<String>> hostsFile;

  /** Makes a server, reading no file yet. */
  public Names(Egress egress) {
    this(egress, ResolverFiles.SYSTEM);
  }

  Names(Egress egress, ResolverFiles files) {
    this.egress = egress;

    this.files = files;
  }

  /** Returns the servers that a command's resolver will ask. */
  public static List<InetAddress> nameservers() {
    return ResolverFiles.SYSTEM.nameservers();
  }

  /** Returns whether resolvers ask the server at this address, and no rule is about it. */
  public boolean standsInFor(InetAddress server) {
    Host host = Host.of(server);
    return files.nameservers().contains(plain(server))
        && (host.isLocal() || !egress.hosts().mentions(host));
  }

  /** Returns whether an address is in the block that stand-ins come from. */
  public static boolean isStandIn(InetAddress address) {
    byte[] bytes = plain(address).getAddress();
    return bytes.length == 4 && StandIns.covers(ByteBuffer.wrap(bytes).getInt());
  }

  private static InetAddress plain(InetAddress address) {
    InetAddress plain = Host.of(address).address();
    return plain == null ? address : plain;
  }

  /** Returns the answer to a packet, or null if it is malformed and to be dropped. */
  public byte @Nullable [] answer(byte[] packet) {
    return answer(packet, egress);
  }

  /** Answers one command of a session, to which a refusal is then reported. */
  public synchronized byte @Nullable [] answer(byte[] packet, Egress asker) {
    Query query = Query.parse(packet);
    if (query == null) {
      return null;
    }
    if (query.type() == Query.PTR || query.name().isEmpty()) {
      return query.noSuchName();
    }
    String name = meant(query.name());
    Host host = Host.parse(name);
    if (host != null && host.address() != null) {
      return query.noSuchName();
    }
    if (host != null && isThisMachine(host)) {
      return query.resolvesTo(LOOPBACK);
    }
    Verdict verdict = egress.screen(name, 0);
    if (verdict.allowed()) {
      return query.resolvesTo(standIns.addressOf(name));
    }
    if (!isGuess(name) && beginsLookup(name, query)) {
      asker.refused(name, 0, verdict, 0, "");
    }
    return query.noSuchName();
  }

  /** A name below localhost that is mapped needs a stand-in, or the mapping would be lost. */
  private boolean isThisMachine(Host host) {
    return host.text().equals("localhost")
        || ((host.isLocalName() || local().ownName().contains(host.text()))
            && !egress.hosts().maps(host));
  }

  /**
   * Returns the name that the program asked for, as far as that can be told. Its resolver tries
   * search domains behind it, in Kubernetes even before the name itself.
   */
  private String meant(String asked) {
    Host full = Host.parse(asked);
    String stem = stem(asked);
    Host bare = Host.parse(stem);
    return full == null || bare == null || isMeantInFull(full, bare) ? asked : stem;
  }

  private boolean isMeantInFull(Host full, Host bare) {
    // The host's resolver would put the suffix back, so a denied name must never lose it.
    if (egress.hosts().names(full) || isDeniedByName(full)) {
      return true;
    }
    if (egress.hosts().mentions(bare) || isThisMachine(bare)) {
      return false;
    }
    // Under *.corp.example, example.org.corp.example is a guess, if example.org may be reached.
    return !bare.text().contains(".")
        || (egress.hosts().mentions(full) && !egress.screen(bare.text(), 0).allowed());
  }

  private boolean isDeniedByName(Host host) {
    return egress.hosts().mentions(host) && egress.hosts().check(host.text(), 0).explicit();
  }

  /** Returns whether the resolver is on its way to an allowed name, by another suffix or none. */
  private boolean isGuess(String name) {
    String stem = stem(name);
    Host bare = Host.parse(stem);
    if (bare != null && egress.hosts().mentions(bare) && egress.hosts().check(stem, 0).allowed()) {
      return true;
    }
    return !stem.contains(".")
        && !egress.hosts().check(name, 0).explicit()
        && local().suffixes().stream()
            .anyMatch(end -> egress.hosts().check(stem + "." + end, 0).allowed());
  }

  private String stem(String name) {
    for (String suffix : local().suffixes()) {
      if (name.endsWith("." + suffix)) {
        return name.substring(0, name.length() - suffix.length() - 1);
      }
    }
    return name;
  }

  /** A lookup is over when one of its queries comes again, or after a moment. */
  private boolean beginsLookup(String name, Query query) {
    String first = stem(name);
    String asked = query.type() + " " + query.name();
    Lookup lookup = recent.get(first);
    if (lookup != null
        && System.nanoTime() - lookup.startNanos() < LOOKUP_NANOS
        && lookup.queries().size() < MAX_RECENT
        && lookup.queries().add(asked)) {
      return false;
    }
    if (recent.size() >= MAX_RECENT) {
      recent.remove(recent.keySet().iterator().next());
    }
    recent.put(first, new Lookup(System.nanoTime(), new HashSet<>(Set.of(asked))));
    return true;
  }

  private Local local() {
    if (local == null) {
      Comparator<String> longestFirst = Comparator.comparingInt(String::length).reversed();
      local =
          new Local(files.ownName(), files.searchDomains().stream().sorted(longestFirst).toList());
    }
    return local;
  }

  /**
   * Returns the host that a connection to an address is for: a stand-in's name; else a name from
   * the hosts file that a rule covers, since such a name never comes to this server; else the
   * address itself.
   */
  public synchronized String hostFor(InetAddress address, int port) {
    InetAddress plain = plain(address);
    String literal = Host.of(plain).text();
    if (isStandIn(plain)) {
      String name = standIns.nameOf(ByteBuffer.wrap(plain.getAddress()).getInt());
      return name == null ? literal : name;
    }
    if (hostsFile == null) {
      hostsFile = files.namesByAddress();
    }
    String granted = literal;
    Verdict own = egress.hosts().check(literal, port);
    for (String name : hostsFile.getOrDefault(plain, List.of())) {
      Host host = new Host(name, null);
      if (!egress.hosts().mentions(host)) {
        continue;
      }
      Verdict verdict = egress.hosts().check(name, port);
      // Which of an address's names was meant cannot be told, so a deny of any of them holds.
      if (verdict.explicit() || egress.hosts().mapping(host, port).isPresent()) {
        return name;
      }
      if (verdict.allowed() && !own.allowed() && granted.equals(literal)) {
        granted = name;
      }
    }
    return granted;
  }
}
