package dev.fence.http.secret;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The ways in which a host is likely to repeat a value. Strings are bytes, as Latin-1. */
final class Spellings {
  /** A shorter value would too often occur by chance in another spelling, or in a variable. */
  static final int DISTINCTIVE = 8;

  private static final Pattern PERCENT = Pattern.compile("%..");

  private Spellings() {}

  static String inQuery(String value) {
    return URLEncoder.encode(value, ISO_8859_1).replace("+", "%20").replace("%7E", "~");
  }

  /** Maps each spelling of a value to that of its stand-in, which needs no escaping. */
  static void addAll(String value, String standIn, Map<String, String> into) {
    String query = inQuery(value);
    String json = value.replace("\\", "\\\\").replace("\"", "\\\"");
    Stream.of(
            value,
            query,
            URLEncoder.encode(value, ISO_8859_1),
            PERCENT.matcher(query).replaceAll(escape -> escape.group().toLowerCase(Locale.ROOT)),
            // A URL inside a URL, as in a redirect to a login page.
            inQuery(query),
            json,
            json.replace("/", "\\/"),
            // As Go, Gson and .NET write it.
            escaped(json, "<>&", "%04x"),
            escaped(json, "<>&='", "%04x"),
            escaped(json, "<>&+'`", "%04X"))
        .forEach(spelling -> into.put(spelling, standIn));
    for (int offset = 0; offset < 3 && value.length() >= DISTINCTIVE; offset++) {
      for (Base64.Encoder alphabet : List.of(Base64.getUrlEncoder(), Base64.getEncoder())) {
        into.put(inBase64(value, offset, alphabet), inBase64(standIn, offset, alphabet));
      }
    }
  }

  private static String escaped(String json, String characters, String digits) {
    String text = json;
    for (int i = 0; i < characters.length(); i++) {
      char c = characters.charAt(i);
      text = text.replace(String.valueOf(c), "\\u" + digits.formatted((int) c));
    }
    return text;
  }

  /** Returns the characters that depend on the value alone, when it starts at this offset. */
  private static String inBase64(String value, int offset, Base64.Encoder alphabet) {
    byte[] bytes = (" ".repeat(offset) + value).getBytes(ISO_8859_1);
    return alphabet.encodeToString(bytes).substring((offset * 8 + 5) / 6, bytes.length * 8 / 6);
  }
}
