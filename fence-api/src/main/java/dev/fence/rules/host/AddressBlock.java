package dev.fence.rules.host;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The addresses of one family that share their first bits. */
record AddressBlock(InetAddress base, int bits) {
  private static final int MAPPED_PREFIX_BITS = 96;

  /** Parses an address or {@code address/bits}. Returns null for anything else. */
  static @Nullable AddressBlock parse(String text) {
    int slash = text.indexOf('/');
    String spelling = slash < 0 ? text : text.substring(0, slash);
    Host host = Host.parse(spelling);
    InetAddress base = host == null ? null : host.address();
    if (base == null) {
      return null;
    }
    int size = 8 * base.getAddress().length;
    if (slash < 0) {
      return new AddressBlock(base, size);
    }
    // People mean 10.0.0.0/8 by 10/8, but as an address 10 is 0.0.0.10.
    boolean v6 = spelling.contains(":");
    if (!text.substring(slash + 1).matches("[0-9]{1,3}")
        || (!v6 && spelling.split("\\.", -1).length != 4)) {
      return null;
    }
    int bits = Integer.parseInt(text.substring(slash + 1));
    bits -= v6 && size == 32 ? MAPPED_PREFIX_BITS : 0;
    return bits >= 0 && bits <= size ? new AddressBlock(base, bits) : null;
  }

  boolean contains(InetAddress address) {
    byte[] ours = base.getAddress();
    byte[] theirs = address.getAddress();
    if (ours.length != theirs.length) {
      return false;
    }
    for (int i = 0; 8 * i < bits; i++) {
      int mask = (0xff00 >> Math.min(8, bits - 8 * i)) & 0xff;
      if (((ours[i] ^ theirs[i]) & mask) != 0) {
        return false;
      }
    }
    return true;
  }
}
