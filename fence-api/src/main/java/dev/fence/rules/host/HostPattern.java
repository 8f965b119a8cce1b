package dev.fence.rules.host;

import dev.fence.text.Text;
import java.net.InetAddress;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One host rule: {@code name}, {@code *.name}, an address, a block or {@code *}, and a port. */
public final class HostPattern {
  private static final String FORMS =
      "give a name, *.name, an IP address, a CIDR block or *, with an optional :port";

  private final String written;

  /** A name; or what follows the star, which is empty for {@code *} itself. */
  private final String name;

  private final @Nullable AddressBlock block;
  private final int port;

  private HostPattern(String written, String name, @Nullable AddressBlock block, int port) {
    this.written = written;
    this.name = name;
    this.block = block;
    this.port = port;
  }

  /**
   * Parses a rule.
   *
   * @throws dev.fence.SandboxException if it is malformed
   */
  public static HostPattern parse(String text) {
    if (text.contains("://") || text.contains("@")) {
      throw Text.invalid(
          "host pattern", ProxyUrl.redact(text), "give the host alone, not a URL; " + FORMS);
    }
    if (text.matches(":?[0-9]{1,5}")) {
      throw Text.invalid(
          "host pattern", text, "a port needs a host; for one on loopback use allowLocalPort");
    }
    int colon = Endpoint.portSeparator(text);
    int port = colon < 0 ? 0 : Endpoint.parsePort(text.substring(colon + 1));
    if (port < 0) {
      throw Text.invalid("host pattern", text, "the port must be a number from 1 to 65535");
    }
    String hostPart = colon < 0 ? text : text.substring(0, colon);
    AddressBlock block = AddressBlock.parse(hostPart.replaceFirst("^\\[(.*/.*)]\\z", "$1"));
    if (block != null || hostPart.equals("*")) {
      return new HostPattern(text, "", block, port);
    }
    boolean wild = hostPart.startsWith("*.");
    Host host = Host.parse(wild ? hostPart.substring(2) : hostPart);
    if (host == null || host.address() != null) {
      throw Text.invalid("host pattern", text, FORMS);
    }
    return new HostPattern(text, (wild ? "." : "") + host.text(), null, port);
  }

  /** Returns this rule, and for an international name also its form under the older standard. */
  Stream<HostPattern> inEitherStandard() {
    if (!name.contains("xn--")) {
      return Stream.of(this);
    }
    String host = written.replaceFirst("^\\*\\.", "").replaceFirst(":.*", "");
    Host old = Host.parse(InternationalName.byOldRules(host));
    String dot = name.startsWith(".") ? "." : "";
    return old == null
        ? Stream.of(this)
        : Stream.of(this, new HostPattern(written, dot + old.text(), null, port));
  }

  /** Returns whether it covers this host at this port. Only a rule with no port covers port 0. */
  public boolean matches(Host host, int port) {
    return coversPort(port) && coversHost(host);
  }

  /** Returns whether it is {@code localhost} at this port, which any loopback address may mean. */
  public boolean matchesLocalhost(int port) {
    return coversPort(port) && isExactly("localhost");
  }

  boolean coversPort(int asked) {
    return port == 0 || port == asked;
  }

  boolean coversHost(Host host) {
    InetAddress address = host.address();
    if (block != null) {
      return address != null && block.contains(address);
    }
    if (name.isEmpty()) {
      return true;
    }
    return address == null
        && (name.startsWith(".") ? host.text().endsWith(name) : host.text().equals(name));
  }

  /** Returns whether it is an address or a block that is no wider than a guarded zone. */
  boolean isAsNarrowAs(AddressGuard.Zone zone) {
    if (block == null) {
      return false;
    }
    AddressBlock guarded = zone.block();
    int size = 8 * block.base().getAddress().length;
    return block.bits() >= (guarded.contains(block.base()) ? guarded.bits() : size);
  }

  boolean isAny() {
    return block == null && name.isEmpty();
  }

  boolean isExactly(String host) {
    return name.equals(host);
  }

  /** Returns its port, or 0 if it covers all. */
  int port() {
    return port;
  }

  @Override
  public String toString() {
    return written;
  }
}
