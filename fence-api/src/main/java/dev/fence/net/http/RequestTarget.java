package dev.fence.net.http;

import dev.fence.rules.host.Endpoint;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a proxy request points. What is passed on is rebuilt from these parts, so that the next
 * parser cannot find another host in it than the one that was judged.
 *
 * @param authority with port 0 if the URL has none
 * @param path with its query; empty for {@code CONNECT}
 */
record RequestTarget(Endpoint authority, String path) {
  private static final Pattern URL =
      Pattern.compile(
          "(?i)http://(?:[^/?#\\\\]*@)?([^/?#@]+?):?([/?][^#\\x00-\\x20\\x7f]*)?(?:#.*)?");
  private static final Pattern NOT_ASCII = Pattern.compile("[^\\x00-\\x7f]");

  /** Returns null unless it is {@code CONNECT host:port} or has an absolute {@code http} URL. */
  static @Nullable RequestTarget of(HttpRequest request) {
    if (request.method().equals(HttpMethod.CONNECT)) {
      Endpoint authority = Endpoint.parse(request.uri());
      return authority == null || authority.port() == 0 ? null : new RequestTarget(authority, "");
    }
    // Netty reads the line as Latin-1 but writes it as UTF-8.
    String ascii =
        NOT_ASCII
            .matcher(request.uri())
            .replaceAll(c -> String.format("%%%02X", c.group().charAt(0) & 0xff));
    Matcher url = URL.matcher(ascii);
    Endpoint authority = url.matches() ? Endpoint.parse(url.group(1)) : null;
    if (authority == null) {
      return null;
    }
    String path = url.group(2) == null ? "" : url.group(2);
    return new RequestTarget(authority, path.startsWith("/") ? path : "/" + path);
  }

  Endpoint endpoint() {
    return authority.orPort(80);
  }

  /** Returns the value for the {@code Host} header. */
  String hostHeader() {
    String text = authority.toString();
    return authority.port() == 0 && text.contains(":") ? "[" + text + "]" : text;
  }
}
