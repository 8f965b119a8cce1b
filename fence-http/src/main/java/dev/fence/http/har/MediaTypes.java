package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the value of a {@code Content-Type} header. */
final class MediaTypes {
  private MediaTypes() {}

  static boolean is(String contentType, String prefix) {
    return contentType.strip().toLowerCase(Locale.ROOT).startsWith(prefix);
  }

  /** Returns a parameter's value, or an empty string. */
  static String parameter(String contentType, String name) {
    Matcher found = Pattern.compile("(?i);\\s*" + name + "=\"?([^\";]+)").matcher(contentType);
    return found.find() ? found.group(1).strip() : "";
  }

  /** Returns the charset that is named, if text can be written in it here, and else UTF-8. */
  static Charset charset(String contentType) {
    String name = parameter(contentType, "charset");
    try {
      Charset named = name.isEmpty() ? UTF_8 : Charset.forName(name);
      return named.canEncode() ? named : UTF_8;
    } catch (IllegalArgumentException unknown) {
      return UTF_8;
    }
  }
}
