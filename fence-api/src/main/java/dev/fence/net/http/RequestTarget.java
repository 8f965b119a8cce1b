package dev.fence.net.http;

import dev.fence.rules.host.Endpoint;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a request points. What is passed on is rebuilt from these parts, so that the next parser
 * cannot find another host in it than the one that was judged.
 *
 * @param secure whether the host is spoken to over TLS
 * @param authority with port 0 if the URL has none
 * @param path with its query; empty for {@code CONNECT}
 */
public record RequestTarget(boolean secure, Endpoint authority, String path) {
  private static final Pattern URL =
      Pattern.compile(
          "(?i)http(s?)://(?:[^/?#\\\\]*@)?([^/?#@]+?):?([/?][^#\\x00-\\x20\\x7f]*)?(?:#.*)?");
  private static final Pattern NOT_ASCII = Pattern.compile("[^\\x00-\\x7f]");

  /** Returns null unless it is {@code CONNECT host:port} or has an absolute URL. */
  static @Nullable RequestTarget of(HttpRequest request) {
    if (request.method().equals(HttpMethod.CONNECT)) {
      Endpoint authority = Endpoint.parse(request.uri());
      return authority == null || authority.port() == 0
          ? null
          : new RequestTarget(false, authority, "");
    }
    return parse(request.uri());
  }

  /** Returns null unless this is an {@code http} or {@code https} URL. It is bytes, as Latin-1. */
  public static @Nullable RequestTarget parse(String text) {
    // Netty reads the line as Latin-1 but writes it as UTF-8.
    String ascii =
        NOT_ASCII
            .matcher(text)
            .replaceAll(c -> String.format("%%%02X", c.group().charAt(0) & 0xff));
    Matcher url = URL.matcher(ascii);
    Endpoint authority = url.matches() ? Endpoint.parse(url.group(2)) : null;
    if (authority == null) {
      return null;
    }
    String path = url.group(3) == null ? "" : url.group(3);
    return new RequestTarget(
        !url.group(1).isEmpty(), authority, path.startsWith("/") ? path : "/" + path);
  }

  public Endpoint endpoint() {
    return authority.orPort(usualPort());
  }

  private int usualPort() {
    return secure ? 443 : 80;
  }

  /** Returns the URL in its one normal spelling, with no port if that is the usual one. */
  public String url() {
    int port = authority.port() == usualPort() ? 0 : authority.port();
    return (secure ? "https://" : "http://") + spell(new Endpoint(authority.host(), port)) + path;
  }

  /** Returns the value for the {@code Host} header. */
  String hostHeader() {
    return spell(authority);
  }

  public static String spell(Endpoint authority) {
    String text = authority.toString();
    return authority.port() == 0 && text.contains(":") ? "[" + text + "]" : text;
  }
}
