package dev.fence.rules.host;

import java.net.InetAddress;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A name or an address in its one normal spelling. That spelling is what is judged, looked up and
 * passed on, so that no other parser can read another host into it.
 *
 * @param text lower-case ASCII with no trailing dot and no brackets
 * @param address null for a name
 */
public record Host(String text, @Nullable InetAddress address) {
  private static final int MAX_INPUT = 1024;
  private static final int MAX_NAME = 253;
  private static final Pattern ASCII = Pattern.compile("\\p{ASCII}*");
  private static final Pattern NAME = Pattern.compile("[a-z0-9_-]{1,63}(\\.[a-z0-9_-]{1,63})*");
  private static final Pattern ENDS_IN_NUMBER = Pattern.compile("(.*\\.)?([0-9]+|0x[0-9a-f]*)");

  /** Returns the host that this text spells, or null if it spells none. Never looks anything up. */
  public static @Nullable Host parse(String spelling) {
    if (spelling.length() > MAX_INPUT) {
      return null;
    }
    if (spelling.contains(":")) {
      String bare = spelling.replaceFirst("^\\[(.*)]\\z", "$1");
      return ofNullable(IpLiteral.parseV6(bare.toLowerCase(Locale.ROOT)));
    }
    String name;
    try {
      // IDN's tables are slow to load, and it leaves ASCII as it is.
      name = ASCII.matcher(spelling).matches() ? spelling : InternationalName.toAscii(spelling);
      name = name.toLowerCase(Locale.ROOT);
    } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
      return null;
    }
    name = name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
    if (name.length() > MAX_NAME || !NAME.matcher(name).matches()) {
      return null;
    }
    return ENDS_IN_NUMBER.matcher(name).matches()
        ? ofNullable(IpLiteral.parseV4(name))
        : new Host(name, null);
  }

  /** Returns the host at this address, without its zone. IPv4-mapped addresses become IPv4. */
  public static Host of(InetAddress address) {
    InetAddress plain = IpLiteral.of(address.getAddress());
    return new Host(IpLiteral.format(plain), plain);
  }

  private static @Nullable Host ofNullable(@Nullable InetAddress address) {
    return address == null ? null : of(address);
  }

  /** Returns whether this is {@code localhost} or a name below it, which need no lookup. */
  public boolean isLocalName() {
    return text.equals("localhost") || text.endsWith(".localhost");
  }

  /** Returns whether a connection to it ends on this machine's loopback. */
  public boolean isLocal() {
    return address == null
        ? isLocalName()
        : address.isLoopbackAddress() || address.isAnyLocalAddress();
  }

  /** Returns {@code host:port} with IPv6 in brackets, or the host alone for port 0. */
  public String withPort(int port) {
    return port == 0 ? text : (text.contains(":") ? "[" + text + "]" : text) + ":" + port;
  }
}
