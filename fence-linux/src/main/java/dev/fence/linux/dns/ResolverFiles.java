package dev.fence.linux.dns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.rules.host.Host;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the C library's resolver reads. A file that cannot be read counts as empty, as there. */
record ResolverFiles(Path resolvConf, Path hosts, Path hostName) {
  static final ResolverFiles SYSTEM =
      new ResolverFiles(
          Path.of("/etc/resolv.conf"), Path.of("/etc/hosts"), Path.of("/proc/sys/kernel/hostname"));

  private static final Pattern COMMENT = Pattern.compile("[#;].*");
  private static final Pattern BLANKS = Pattern.compile("\\s+");

  /** Returns the servers that resolvers ask: with none listed, that is 127.0.0.1. */
  List<InetAddress> nameservers() {
    List<InetAddress> servers = addresses(values("nameserver"));
    return servers.isEmpty() ? addresses(Stream.of("127.0.0.1")) : servers;
  }

  /** Returns the domains that resolvers append to a name. */
  List<String> searchDomains() {
    Stream<String> ownDomain =
        ownName().stream().filter(name -> name.contains(".")).map(n -> n.split("\\.", 2)[1]);
    List<String> listed = names(Stream.concat(values("search"), values("domain")));
    return listed.isEmpty() ? ownDomain.toList() : listed;
  }

  /** Returns this machine's name, if it is a valid one. */
  List<String> ownName() {
    return names(lines(hostName).map(words -> words.get(0)));
  }

  Map<InetAddress, List<String>> namesByAddress() {
    Map<InetAddress, List<String>> table = new HashMap<>();
    for (List<String> words : lines(hosts).toList()) {
      for (InetAddress address : addresses(Stream.of(words.get(0)))) {
        table
            .computeIfAbsent(address, a -> new ArrayList<>())
            .addAll(names(words.stream().skip(1)));
      }
    }
    return table;
  }

  private Stream<String> values(String keyword) {
    return lines(resolvConf)
        .filter(words -> words.get(0).equals(keyword))
        .flatMap(words -> words.stream().skip(1));
  }

  private static List<InetAddress> addresses(Stream<String> words) {
    return hosts(words.map(word -> word.split("%", 2)[0]))
        .map(Host::address)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  private static List<String> names(Stream<String> words) {
    return hosts(words).filter(host -> host.address() == null).map(Host::text).toList();
  }

  private static Stream<Host> hosts(Stream<String> words) {
    return words.map(Host::parse).filter(Objects::nonNull);
  }

  private static Stream<List<String>> lines(Path file) {
    try {
      return Files.readAllLines(file, ISO_8859_1).stream()
          .map(line -> COMMENT.matcher(line).replaceFirst("").strip())
          .filter(line -> !line.isEmpty())
          .map(line -> BLANKS.splitAsStream(line).toList());
    } catch (IOException unreadable) {
      return Stream.empty();
    }
  }
}
