package dev.fence.config.template;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Reads the two dialects of INI that npm and pip use, each as its own tool does. */
final class IniSettings {
  private IniSettings() {}

  /** Returns an npmrc's settings. npm uses none that follow a section's heading. */
  static Map<String, String> npm(String text) {
    Map<String, String> settings = new LinkedHashMap<>();
    for (String raw : text.lines().toList()) {
      String line = raw.strip();
      int equals = line.indexOf('=');
      if (line.startsWith("[")) {
        break;
      }
      if (equals > 0 && !isComment(line)) {
        settings.put(npmValue(line.substring(0, equals)), npmValue(line.substring(equals + 1)));
      }
    }
    return settings;
  }

  /** A comment starts at either mark, even inside a word, unless the whole value is quoted. */
  private static String npmValue(String raw) {
    String value = raw.strip();
    for (String quote : new String[] {"\"", "'"}) {
      int close = value.indexOf(quote, 1);
      if (value.startsWith(quote) && close > 0) {
        return value.substring(1, close);
      }
    }
    StringBuilder plain = new StringBuilder();
    int i = 0;
    while (i < value.length() && !isComment(value.substring(i, i + 1))) {
      boolean escape = value.startsWith("\\;", i) || value.startsWith("\\#", i);
      plain.append(value.charAt(escape ? i + 1 : i));
      i += escape ? 2 : 1;
    }
    return plain.toString().strip();
  }

  /** Returns a pip.conf's settings as {@code section.key}. A value goes on over deeper lines. */
  static Map<String, String> pip(String text) {
    Map<String, String> settings = new LinkedHashMap<>();
    String section = "";
    String key = "";
    int keyDepth = 0;
    for (String raw : text.lines().toList()) {
      String line = raw.strip();
      int depth = raw.length() - raw.stripLeading().length();
      if (line.isEmpty() || isComment(line)) {
        continue;
      }
      if (!key.isEmpty() && depth > keyDepth) {
        settings.merge(key, line, (before, more) -> (before + "\n" + more).strip());
      } else if (line.startsWith("[") && line.contains("]")) {
        section = line.substring(1, line.lastIndexOf(']'));
        key = "";
      } else {
        String[] parts = line.split("[=:]", 2);
        key = section + "." + parts[0].strip().toLowerCase(Locale.ROOT).replace('_', '-');
        keyDepth = depth;
        settings.put(key, parts.length > 1 ? parts[1].strip() : "");
      }
    }
    return settings;
  }

  private static boolean isComment(String line) {
    return line.startsWith(";") || line.startsWith("#");
  }
}
