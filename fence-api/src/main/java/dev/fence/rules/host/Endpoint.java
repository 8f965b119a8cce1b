package dev.fence.rules.host;

import org.jspecify.annotations.Nullable;

/**
 * A host and a port.
 *
 * @param port 0 if none was given
 */
public record Endpoint(Host host, int port) {
  /** Parses {@code host}, {@code host:port} or {@code [v6]:port}. Returns null if malformed. */
  public static @Nullable Endpoint parse(String text) {
    int colon = portSeparator(text);
    Host host = Host.parse(colon < 0 ? text : text.substring(0, colon));
    int port = colon < 0 ? 0 : parsePort(text.substring(colon + 1));
    return host == null || port < 0 ? null : new Endpoint(host, port);
  }

  /** Returns the index of the colon before a port, or -1. A bare IPv6 address has none. */
  static int portSeparator(String text) {
    int colon = text.lastIndexOf(':');
    int end = Math.max(text.lastIndexOf(']'), text.lastIndexOf('/'));
    return colon > end && (end >= 0 || colon == text.indexOf(':')) ? colon : -1;
  }

  /** Returns a port from 1 to 65535, or -1. */
  static int parsePort(String text) {
    int port = text.matches("[0-9]{1,5}") ? Integer.parseInt(text) : 0;
    return port >= 1 && port <= 0xffff ? port : -1;
  }

  /** Returns this endpoint, with the fallback as its port if it has none. */
  public Endpoint orPort(int fallback) {
    return port == 0 ? new Endpoint(host, fallback) : this;
  }

  @Override
  public String toString() {
    return host.withPort(port);
  }
}
