package dev.fence.http.secret;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds and replaces a placeholder in a request's headers and query, and nowhere else. */
final class Injection {
  private static final Pattern BASIC = Pattern.compile("(?i)(basic +)([a-z0-9+/]+=*)");

  private Injection() {}

  static boolean holds(HttpRequest request, String placeholder) {
    if (query(request.uri()).contains(placeholder)) {
      return true;
    }
    for (Map.Entry<String, String> header : request.headers()) {
      if (!inHeader(header.getValue(), placeholder, "").equals(header.getValue())) {
        return true;
      }
    }
    return false;
  }

  static void replace(HttpRequest request, String placeholder, String value) {
    String uri = request.uri();
    String query = query(uri);
    request.setUri(
        uri.substring(0, uri.length() - query.length())
            + query.replace(placeholder, Spellings.inQuery(value)));
    rewrite(
        request.headers(), UnaryOperator.identity(), text -> inHeader(text, placeholder, value));
  }

  /** Changes the names and values of headers, and keeps their order. */
  static void rewrite(
      HttpHeaders headers, UnaryOperator<String> names, UnaryOperator<String> values) {
    if (!headers.isEmpty()) {
      List<Map.Entry<String, String>> old = headers.entries();
      headers.clear();
      old.forEach(one -> headers.add(names.apply(one.getKey()), values.apply(one.getValue())));
    }
  }

  private static String query(String uri) {
    return uri.contains("?") ? uri.substring(uri.indexOf('?')) : "";
  }

  private static String inHeader(String text, String placeholder, String value) {
    Matcher basic = BASIC.matcher(text);
    if (!basic.matches()) {
      return text.replace(placeholder, value);
    }
    try {
      String login = new String(Base64.getDecoder().decode(basic.group(2)), ISO_8859_1);
      byte[] real = login.replace(placeholder, value).getBytes(ISO_8859_1);
      return login.contains(placeholder)
          ? basic.group(1) + Base64.getEncoder().encodeToString(real)
          : text;
    } catch (IllegalArgumentException notBase64) {
      return text;
    }
  }
}
