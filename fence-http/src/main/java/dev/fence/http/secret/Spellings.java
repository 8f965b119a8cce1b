package dev.fence.http.secret;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.Map;

/** The ways in which a host is likely to repeat a value. Strings are bytes, as Latin-1. */
final class Spellings {
  /** A shorter value would too often occur by chance in another spelling, or in a variable. */
  static final int DISTINCTIVE = 8;

  private Spellings() {}

  static String inQuery(String value) {
    return URLEncoder.encode(value, ISO_8859_1).replace("+", "%20").replace("%7E", "~");
  }

  /** Maps each spelling of a value to that of its stand-in, which needs no escaping. */
  static void addAll(String value, String standIn, Map<String, String> into) {
    String json = value.replace("\\", "\\\\").replace("\"", "\\\"");
    into.put(value, standIn);
    into.put(inQuery(value), standIn);
    into.put(URLEncoder.encode(value, ISO_8859_1), standIn);
    into.put(json, standIn);
    into.put(json.replace("/", "\\/"), standIn);
    for (int offset = 0; offset < 3 && value.length() >= DISTINCTIVE; offset++) {
      into.put(inBase64(value, offset), inBase64(standIn, offset));
    }
  }

  /** Returns the characters that depend on the value alone, when it starts at this offset. */
  private static String inBase64(String value, int offset) {
    byte[] bytes = (" ".repeat(offset) + value).getBytes(ISO_8859_1);
    return Base64.getEncoder()
        .encodeToString(bytes)
        .substring((offset * 8 + 5) / 6, bytes.length * 8 / 6);
  }
}
