package dev.fence.config;

import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Decides whether a key that no release has may be ignored, and guesses what was meant. */
final class UnknownKey {
  private static final Pattern SOUNDS_RESTRICTIVE =
      Pattern.compile(
          "deny|denie|disallow|block|blacklist|forbid|restrict|readonly|limit|timeout|^max");

  /** Beside the limits and the keys that say "deny", these too take something away. */
  private static final Set<Key> NARROWING =
      EnumSet.of(
          Key.SECRETS,
          Key.MOCKS,
          Key.ALLOW_ENV,
          Key.LOCAL_PORTS,
          Key.PARENT_PROXY,
          Key.FORCE_NEW_SESSION);

  private static final Set<String> KNOWN = new LinkedHashSet<>(List.of(PolicyReader.EXTENDS));

  /** A file that loses its parent loses the parent's deny rules. */
  private static final List<String> RESTRICTIVE =
      new ArrayList<>(List.of(PolicyReader.EXTENDS, "credentials"));

  static {
    for (Key key : Key.values()) {
      for (String path = key.path(); !path.isEmpty(); path = sectionOf(path)) {
        KNOWN.add(path);
        if (SOUNDS_RESTRICTIVE.matcher(Spelling.fold(path)).find()) {
          RESTRICTIVE.add(path);
        }
      }
      if (NARROWING.contains(key)) {
        RESTRICTIVE.add(key.path());
      }
    }
    KNOWN.add("credentials");
  }

  private UnknownKey() {}

  /** Returns the warning for a key, or throws if ignoring the key could open something. */
  static String judge(String section, String name, Node node) {
    if (section.isEmpty()
        && (name.equals("permissions") || name.equals("sandbox"))
        && node.kind() == Node.Kind.OBJECT) {
      throw node.error(
          "\"" + name + "\" is a key of Claude Code's settings; convert them with fence import");
    }
    String unknown = "unknown key \"" + Node.join(section, name) + "\"";
    String nearest = nearest(section, name);
    String hint = "the nearest known key is \"" + nearest + "\"";
    if (restricts(section, name, node)) {
      throw node.error(
          unknown
              + " looks like a restriction, and ignoring it could open something; "
              + hint
              + ". Correct or remove it");
    }
    return unknown + " is ignored; " + hint;
  }

  private static boolean restricts(String section, String name, Node node) {
    String nearest = nearest(section, name);
    boolean close = distance(name, nearest) <= Math.min(3, 1 + name.length() / 6);
    if (section.equals("limits")
        || SOUNDS_RESTRICTIVE.matcher(Spelling.fold(name)).find()
        || startsLikeDeny(name)
        || (close && RESTRICTIVE.contains(nearest))) {
      return true;
    }
    List<Node> holders = new ArrayList<>(node.items());
    holders.add(node);
    for (Node holder : holders) {
      for (Map.Entry<String, Node> inner : holder.members().entrySet()) {
        if (!PolicyReader.isComment(inner.getKey())
            && restricts(close ? nearest : sectionLike(name), inner.getKey(), inner.getValue())) {
          return true;
        }
      }
    }
    return false;
  }

  /** Catches a slip in the very word that marks a deny rule, as in {@code dneyHosts}. */
  private static boolean startsLikeDeny(String name) {
    String word = name.replaceFirst("(?s)(?<=[a-z])[A-Z_-].*", "").toLowerCase(Locale.ROOT);
    return Spelling.distance(word, "deny") <= 1 || Spelling.distance(word, "denied") <= 1;
  }

  /** Returns the section that a short form such as {@code env} stands for. */
  private static String sectionLike(String name) {
    for (String known : KNOWN) {
      if (name.length() > 2 && known.startsWith(name) && !known.contains(".")) {
        return known;
      }
    }
    return name;
  }

  private static String nearest(String section, String name) {
    String best = PolicyReader.EXTENDS;
    int bestScore = Integer.MAX_VALUE;
    for (String known : KNOWN) {
      int score = 2 * distance(name, known) + (sectionOf(known).equals(section) ? 0 : 3);
      if (score < bestScore) {
        best = known;
        bestScore = score;
      }
    }
    return best;
  }

  private static int distance(String name, String known) {
    String compared = name.contains(".") ? known : known.substring(known.lastIndexOf('.') + 1);
    return Spelling.distance(name, compared);
  }

  private static String sectionOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('.')));
  }
}
