package dev.fence.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A host and a port, as given in an argument.
 *
 * @param port zero if none was given
 */
record HostAndPort(String host, int port) {
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):([^:]*)");

  /** Reads {@code host}, {@code host:port}, {@code [address]:port} or a URL. */
  static HostAndPort parse(String text) {
    String authority = text.replaceFirst("^\\w+://(?:[^/?#]*@)?([^/?#]*).*", "$1");
    Matcher parts = WITH_PORT.matcher(authority);
    if (parts.matches()) {
      return new HostAndPort(parts.group(1), port(parts.group(2)));
    }
    return new HostAndPort(
        authority, text.startsWith("https://") ? 443 : text.startsWith("http://") ? 80 : 0);
  }

  static int port(String text) {
    int port = text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
    if (port < 1 || port > 0xffff) {
      throw Exit.invalid("port", text, "give a number from 1 to 65535");
    }
    return port;
  }
}
