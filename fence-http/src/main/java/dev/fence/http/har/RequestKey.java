package dev.fence.http.har;

import dev.fence.net.http.RequestTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What replay compares of a request.
 *
 * @param site the scheme, host and port
 * @param body a digest, or null for any body
 */
record RequestKey(String method, String site, String path, String query, @Nullable String body) {
  private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}");

  static RequestKey of(
      String method, RequestTarget target, Set<String> ignored, @Nullable String body) {
    return new RequestKey(
        method,
        (target.secure() ? "https://" : "http://") + target.endpoint(),
        unescaped(target.path().split("\\?", 2)[0]),
        Parameters.canonical(Parameters.ofUrl(target.path()), ignored),
        body);
  }

  /** Clients differ in what they escape. An escaped slash or percent sign has its own meaning. */
  private static String unescaped(String path) {
    return ESCAPE
        .matcher(path)
        .replaceAll(
            escape -> {
              char c = (char) Integer.parseInt(escape.group().substring(1), 16);
              return c == '/' ? "%2F" : c == '%' ? "%25" : Matcher.quoteReplacement("" + c);
            });
  }

  RequestKey withAnyBody() {
    return new RequestKey(method, site, path, query, null);
  }

  /** Names the parts in which another key differs. */
  List<String> differences(RequestKey other) {
    List<String> parts = new ArrayList<>();
    addIf(!method.equals(other.method), "method", parts);
    addIf(!site.equals(other.site), "scheme, host or port", parts);
    addIf(!path.equals(other.path), "path", parts);
    addIf(!query.equals(other.query), "query", parts);
    addIf(other.body != null && !Objects.equals(body, other.body), "body", parts);
    return parts;
  }

  private static void addIf(boolean differs, String part, List<String> parts) {
    if (differs) {
      parts.add(part);
    }
  }

  /** Returns a number that is greater for a nearer key. The site counts most, and then the path. */
  double likeness(RequestKey other) {
    return (site.equals(other.site) ? 100 : 0)
        + 20 * overlap(path, other.path)
        + (path.equals(other.path) ? 20 : 0)
        + (method.equals(other.method) ? 4 : 0)
        + 2 * overlap(query, other.query)
        + (Objects.equals(body, other.body) ? 1 : 0);
  }

  /** Returns the share, from 0 to 1, that two texts have in common at their start and end. */
  private static double overlap(String a, String b) {
    int shorter = Math.min(a.length(), b.length());
    int start = 0;
    while (start < shorter && a.charAt(start) == b.charAt(start)) {
      start++;
    }
    int end = 0;
    while (start + end < shorter
        && a.charAt(a.length() - 1 - end) == b.charAt(b.length() - 1 - end)) {
      end++;
    }
    return (start + end + 1.0) / (Math.max(a.length(), b.length()) + 1);
  }
}
