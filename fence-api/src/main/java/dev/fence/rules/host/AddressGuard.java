package dev.fence.rules.host;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Knows the addresses that no name and no wide rule opens, and the disguises of an address. */
final class AddressGuard {
  /** A guarded block, and what people call it. */
  record Zone(String kind, AddressBlock block) {}

  static final InetAddress LOOPBACK_V4 = block("127.0.0.1").base();
  static final InetAddress LOOPBACK_V6 = block("::1").base();

  private static final List<Zone> ZONES =
      List.of(
          new Zone("loopback", block("127.0.0.0/8")),
          new Zone("loopback", block("::1")),
          new Zone("unspecified", block("0.0.0.0/8")),
          new Zone("unspecified", block("::")),
          new Zone("link-local", block("169.254.0.0/16")),
          new Zone("link-local", block("fe80::/10")),
          new Zone("cloud metadata", block("fd00:ec2::/64")), // AWS
          new Zone("cloud metadata", block("fd20:ce::254")), // Google
          new Zone("cloud metadata", block("168.63.129.16")), // Azure
          new Zone("cloud metadata", block("100.100.100.200")), // Alibaba
          new Zone("cloud metadata", block("192.0.0.192")), // Oracle
          new Zone("cloud metadata", block("fd00:c1::a9fe:a9fe")));

  /** IPv4-compatible, SIIT and NAT64 addresses, which end in an IPv4 address. */
  private static final List<AddressBlock> V4_AT_END =
      List.of(
          block("::/96"), block("::ffff:0:0:0/96"), block("64:ff9b::/96"), block("64:ff9b:1::/48"));

  private static final AddressBlock SIX_TO_FOUR = block("2002::/16");
  private static final AddressBlock TEREDO = block("2001::/32");

  private AddressGuard() {}

  /** Returns the guarded zone that an address leads to, if any. */
  static @Nullable Zone zoneOf(InetAddress address) {
    for (InetAddress form : forms(address)) {
      for (Zone zone : ZONES) {
        if (zone.block().contains(form)) {
          return zone;
        }
      }
    }
    return null;
  }

  /** Returns an address and those that it may lead to. A deny of any of them covers it. */
  static List<InetAddress> forms(InetAddress address) {
    List<InetAddress> forms = new ArrayList<>(List.of(address));
    byte[] bytes = address.getAddress();
    if (address.isAnyLocalAddress() || address.equals(LOOPBACK_V4) || address.equals(LOOPBACK_V6)) {
      // A local service tends to answer on both, and the kernel sends "any" to loopback.
      forms.addAll(List.of(LOOPBACK_V4, LOOPBACK_V6));
    } else if (V4_AT_END.stream().anyMatch(block -> block.contains(address))) {
      forms.add(IpLiteral.of(Arrays.copyOfRange(bytes, 12, 16)));
    } else if (SIX_TO_FOUR.contains(address)) {
      forms.add(IpLiteral.of(Arrays.copyOfRange(bytes, 2, 6)));
    } else if (TEREDO.contains(address)) {
      byte[] client = Arrays.copyOfRange(bytes, 12, 16);
      for (int i = 0; i < client.length; i++) {
        client[i] = (byte) ~client[i];
      }
      forms.add(IpLiteral.of(client));
    }
    return forms;
  }

  private static AddressBlock block(String text) {
    return requireNonNull(AddressBlock.parse(text));
  }
}
