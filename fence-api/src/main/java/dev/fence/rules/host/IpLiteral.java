package dev.fence.rules.host;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes IP addresses as text. The JDK's parser will not do: it looks up what it cannot
 * parse, and reads {@code 0177.0.0.1} as decimal where C programs read octal.
 */
final class IpLiteral {
  private static final Pattern NUMBER =
      Pattern.compile("0x0*([0-9a-f]{0,8})|0+([0-7]{0,11})|([1-9][0-9]{0,9})");
  private static final Pattern GROUP = Pattern.compile("[0-9a-f]{1,4}");
  private static final Pattern DOTTED_QUAD =
      Pattern.compile("(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}");

  private IpLiteral() {}

  /** Parses lower-case IPv4 as {@code inet_aton} does: one to four numbers, in base 8, 10 or 16. */
  static @Nullable InetAddress parseV4(String text) {
    String[] parts = text.split("\\.", -1);
    if (parts.length > 4) {
      return null;
    }
    long value = 0;
    for (int i = 0; i < parts.length; i++) {
      int bits = i < parts.length - 1 ? 8 : 32 - 8 * i;
      long number = number(parts[i]);
      if (number < 0 || number >= 1L << bits) {
        return null;
      }
      value = value << bits | number;
    }
    return of(ByteBuffer.allocate(4).putInt((int) value).array());
  }

  private static long number(String text) {
    Matcher number = NUMBER.matcher(text);
    if (!number.matches()) {
      return -1;
    }
    if (number.group(1) != null) {
      return Long.parseLong("0" + number.group(1), 16);
    }
    return Long.parseLong(text, number.group(2) != null ? 8 : 10);
  }

  /** Parses lower-case IPv6 with no brackets and no zone. An IPv4-mapped address comes as IPv4. */
  static @Nullable InetAddress parseV6(String text) {
    String[] halves = text.split("::", -1);
    boolean gap = halves.length == 2;
    List<Integer> head = groups(halves[0], !gap);
    List<Integer> tail = gap ? groups(halves[1], true) : List.of();
    if (halves.length > 2 || head == null || tail == null) {
      return null;
    }
    int missing = 8 - head.size() - tail.size();
    if (gap ? missing < 1 : missing != 0) {
      return null;
    }
    ByteBuffer bytes = ByteBuffer.allocate(16);
    head.forEach(group -> bytes.putShort(group.shortValue()));
    bytes.position(16 - 2 * tail.size());
    tail.forEach(group -> bytes.putShort(group.shortValue()));
    return of(bytes.array());
  }

  private static @Nullable List<Integer> groups(String text, boolean endsAddress) {
    List<Integer> groups = new ArrayList<>();
    String[] parts = text.isEmpty() ? new String[0] : text.split(":", -1);
    for (int i = 0; i < parts.length; i++) {
      if (GROUP.matcher(parts[i]).matches()) {
        groups.add(Integer.parseInt(parts[i], 16));
        continue;
      }
      boolean quad =
          endsAddress && i == parts.length - 1 && DOTTED_QUAD.matcher(parts[i]).matches();
      InetAddress v4 = quad ? parseV4(parts[i]) : null;
      if (v4 == null) {
        return null;
      }
      int bits = ByteBuffer.wrap(v4.getAddress()).getInt();
      groups.addAll(List.of(bits >>> 16, bits & 0xffff));
    }
    return groups;
  }

  /** Returns the address of 4 or 16 bytes. */
  static InetAddress of(byte[] bytes) {
    try {
      return InetAddress.getByAddress(bytes);
    } catch (UnknownHostException wrongLength) {
      throw new IllegalArgumentException(wrongLength);
    }
  }

  /** Returns dotted decimal, or IPv6 in the short form of RFC 5952. */
  static String format(InetAddress address) {
    String full = address.getHostAddress();
    if (!full.contains(":")) {
      return full;
    }
    String fenced = ":" + full + ":";
    for (int zeros = 8; zeros > 1; zeros--) {
      String run = ":" + "0:".repeat(zeros);
      int at = fenced.indexOf(run);
      if (at >= 0) {
        int end = at + run.length();
        return full.substring(0, Math.max(0, at - 1))
            + "::"
            + full.substring(Math.min(full.length(), end - 1));
      }
    }
    return full;
  }
}
