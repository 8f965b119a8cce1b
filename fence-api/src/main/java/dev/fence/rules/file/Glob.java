package dev.fence.rules.file;

import dev.fence.text.PathText;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A pattern for relative paths. Within a name, {@code *}, {@code ?} and {@code [a-z]} match as in a
 * shell, dot files included, and a backslash makes the next character plain. A name {@code **}
 * matches any number of names.
 *
 * <p>The command chooses the paths, so matching never backtracks exponentially.
 *
 * @param names the pattern, split at its slashes
 */
public record Glob(List<String> names) {
  static final String ANY_DEPTH = "**";

  /**
   * Returns how many leading names of a path the deepest match covers, or -1 for no match.
   *
   * @param anyCase tells by its position whether a name of the path may match in another case
   */
  int match(List<String> path, IntPredicate anyCase) {
    boolean[] reached = reach(names, path, anyCase);
    int depth = path.size();
    while (depth >= 0 && !reached[depth]) {
      depth--;
    }
    return depth;
  }

  /** Returns whether a path strictly below this folder could match. */
  public boolean mayMatchBelow(List<String> folder) {
    for (int count = 0; count < names.size(); count++) {
      if (reach(names.subList(0, count), folder, position -> false)[folder.size()]) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether a folder is on the way to a match by its name, and not as just any folder. */
  boolean namesFolder(List<String> folder, IntPredicate anyCase) {
    for (int count = 1; count < names.size(); count++) {
      String last = names.get(count - 1);
      if (!last.equals("*")
          && !last.equals(ANY_DEPTH)
          && reach(names.subList(0, count), folder, anyCase)[folder.size()]) {
        return true;
      }
    }
    return false;
  }

  /** Says for each number of a path's leading names whether the patterns match just those. */
  private static boolean[] reach(List<String> patterns, List<String> path, IntPredicate anyCase) {
    boolean[] reached = new boolean[path.size() + 1];
    reached[0] = true;
    for (String pattern : patterns) {
      if (pattern.equals(ANY_DEPTH)) {
        for (int i = 1; i < reached.length; i++) {
          reached[i] |= reached[i - 1];
        }
      } else {
        for (int i = path.size(); i > 0; i--) {
          reached[i] =
              reached[i - 1]
                  && (matchesName(pattern, path.get(i - 1))
                      || (matchesFolded(pattern, path.get(i - 1)) && anyCase.test(i - 1)));
        }
        reached[0] = false;
      }
    }
    return reached;
  }

  private static boolean matchesFolded(String pattern, String name) {
    return matchesName(PathText.fold(pattern), PathText.fold(name));
  }

  private static boolean matchesName(String pattern, String name) {
    int p = 0;
    int n = 0;
    int afterStar = -1;
    int starEnd = 0;
    while (n < name.length()) {
      if (p < pattern.length() && pattern.charAt(p) == '*') {
        afterStar = ++p;
        starEnd = n;
        continue;
      }
      int c = name.codePointAt(n);
      int next = p < pattern.length() ? step(pattern, p, c) : -1;
      if (next >= 0) {
        p = next;
        n += Character.charCount(c);
      } else if (afterStar >= 0) {
        starEnd += Character.charCount(name.codePointAt(starEnd));
        p = afterStar;
        n = starEnd;
      } else {
        // Folders such as [id] are common in web projects, and a rule that spells one means it.
        return pattern.equals(name);
      }
    }
    while (p < pattern.length() && pattern.charAt(p) == '*') {
      p++;
    }
    return p == pattern.length() || pattern.equals(name);
  }

  /** Matches one character at a position, and returns the next position or -1. */
  private static int step(String pattern, int at, int c) {
    if (pattern.charAt(at) == '?') {
      return at + 1;
    }
    int classEnd = classEnd(pattern, at);
    if (classEnd >= 0) {
      return inClass(pattern.substring(at + 1, classEnd), c) ? classEnd + 1 : -1;
    }
    int plain = pattern.charAt(at) == '\\' && at + 1 < pattern.length() ? at + 1 : at;
    return pattern.codePointAt(plain) == c ? plain + Character.charCount(c) : -1;
  }

  /** Returns the position of the bracket that closes a class opening here, or -1 if none does. */
  public static int classEnd(String pattern, int at) {
    if (pattern.charAt(at) != '[') {
      return -1;
    }
    boolean negated = pattern.startsWith("!", at + 1) || pattern.startsWith("^", at + 1);
    return pattern.indexOf(']', at + (negated ? 3 : 2));
  }

  private static boolean inClass(String body, int c) {
    int[] members = body.codePoints().toArray();
    boolean negated = members[0] == '!' || members[0] == '^';
    int i = negated ? 1 : 0;
    while (i < members.length) {
      int last = i + 2 < members.length && members[i + 1] == '-' ? i + 2 : i;
      if (c >= members[i] && c <= members[last]) {
        return !negated;
      }
      i = last + 1;
    }
    return negated;
  }

  /** Returns the one name that a pattern stands for, or null if it has a wildcard. */
  static @Nullable String literal(String pattern) {
    StringBuilder name = new StringBuilder();
    int i = 0;
    while (i < pattern.length()) {
      char c = pattern.charAt(i);
      if (c == '*' || c == '?' || classEnd(pattern, i) >= 0) {
        return null;
      }
      if (c == '\\' && i + 1 < pattern.length()) {
        i++;
      }
      name.append(pattern.charAt(i++));
    }
    return name.toString();
  }

  /** Returns the rule text that stands for exactly this path. */
  public static String escape(String path) {
    String escaped = path.replaceAll("[\\\\*?\\[{]|[,;](?=[ ~/.*]|$)|^ | $", "\\\\$0");
    boolean special = escaped.startsWith("~") || escaped.startsWith("$") || escaped.isBlank();
    return special ? "./" + escaped : escaped;
  }
}
