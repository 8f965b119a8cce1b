package dev.fence.rules.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a git configuration file. It accepts no text that git could read in another way. */
final class GitConfigText {
  /**
   * One setting.
   *
   * @param name with its section and key in lower case, as in {@code branch.Topic.remote}
   * @param text the value as it is written, with its quotes and escapes
   */
  record Entry(String name, String text) {
    String subsection() {
      return name.substring(name.indexOf('.') + 1, name.lastIndexOf('.'));
    }

    /** Returns the value, if it is written without quotes and escapes, or else nothing. */
    String plainValue() {
      return text.matches("[^\"\\\\\\p{Cntrl}]*") ? text.replaceAll("^=? *| *$", "") : "";
    }
  }

  private static final Pattern TOKEN =
      Pattern.compile(
          "\\G(?:[ \\t\\n]++|[#;][^\\n]*+"
              + "|\\[(?<section>[A-Za-z0-9.-]++)(?: \"(?<sub>(?:[^\"\\\\\\n]|\\\\[^\\n])*+)\")?]"
              + "|(?<key>[A-Za-z][A-Za-z0-9-]*+)[ \\t]*+(?<value>(?=\\n)|="
              + "(?:[^\"\\\\\\n#;]|\\\\.|\"(?:[^\"\\\\\\n]|\\\\.)*+\")*+(?=[\\n#;])))",
          Pattern.DOTALL);

  private GitConfigText() {}

  /** Returns the settings in their order, or nothing if the file is not well formed. */
  static Optional<List<Entry>> parse(byte[] file) {
    String text = new String(file, ISO_8859_1).replace("\r\n", "\n") + "\n";
    List<Entry> entries = new ArrayList<>();
    Matcher token = TOKEN.matcher(text);
    String section = "";
    int end = 0;
    for (; token.find(); end = token.end()) {
      if (token.group("section") != null) {
        String sub = token.group("sub");
        section =
            lower(token.group("section"))
                + (sub == null ? "" : "." + sub.replaceAll("(?s)\\\\(.)", "$1"));
      } else if (token.group("key") != null) {
        entries.add(new Entry(section + "." + lower(token.group("key")), token.group("value")));
      }
    }
    // git ends a name at a NUL.
    return end == text.length() && text.indexOf('\0') < 0 ? Optional.of(entries) : Optional.empty();
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
