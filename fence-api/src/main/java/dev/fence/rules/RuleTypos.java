package dev.fence.rules;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.PathRule;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds rules that are valid but cannot mean what they say, such as {@code "~/a, ~/b"}. Such a deny
 * rule also denies what was evidently meant. A grant is never guessed, and only gets the warning.
 */
public final class RuleTypos {
  private static final List<Key> PATH_DENIES = List.of(Key.DENY_READ, Key.DENY_WRITE);
  private static final List<Key> OTHER_DENIES =
      List.of(Key.DENY_ENV, Key.DENY_COMMANDS, Key.SSH_DENIED_COMMANDS);

  private static final String INVISIBLE = "[\\p{Cf}\\p{Cc}&&[^\\n\\r\\t]]";
  private static final String QUOTE = "[\"'`\\p{Pi}\\p{Pf}]";

  /** Outside braces: a mark before a space or a path, a line break, or a space before a root. */
  private static final String BETWEEN_PATHS =
      "(?:[,;](?=\\s|$|~/|/|\\.[\\w/]|\\*[*.]|[\"'])|[\\n\\r]|[:\\s](?=~/|/\\w))(?![^{]*})";

  private static final String BETWEEN_COMMANDS =
      "[\\n\\r]|,(?=\\s+[\\w/]|\\s*$)|(?<=(?:^|[\\s,])[a-z]{1,32}),(?=[a-z])";

  private RuleTypos() {}

  /** Returns the settings with the evident meaning of each mistyped deny rule added. */
  static Settings held(Settings settings, PathContext around) {
    Settings held = settings;
    for (Key key : Stream.concat(PATH_DENIES.stream(), OTHER_DENIES.stream()).toList()) {
      List<String> added = new ArrayList<>();
      for (String value : settings.list(key)) {
        List<String> meant = meant(key, value);
        if (!meant.isEmpty() && !(PATH_DENIES.contains(key) && PathRule.exists(value, around))) {
          added.addAll(meant);
        }
      }
      held = held.with(key, added);
    }
    return held;
  }

  /** Returns a warning for each rule that looks mistyped. */
  public static List<String> warnings(Settings settings) {
    List<String> all = new ArrayList<>();
    for (Key key : Key.values()) {
      settings.list(key).forEach(value -> warning(key, value).ifPresent(all::add));
    }
    return all;
  }

  /** Returns a warning, if one entry of a list looks mistyped. */
  public static Optional<String> warning(Key key, String value) {
    if (key.type() != Key.Type.LIST || isPlain(key, value)) {
      return Optional.empty();
    }
    String rule = key.path() + " " + Text.quoted(value);
    List<String> meant = meant(key, value);
    if (meant.isEmpty()) {
      return Optional.of(flaw(key, value)).filter(flaw -> !flaw.isEmpty()).map(f -> rule + f);
    }
    String list = meant.stream().map(Text::quoted).collect(Collectors.joining(" and "));
    String slip =
        meant.size() > 1
            ? " is one rule, not a list"
            : value.strip().equals(meant.get(0)) ? " has space around it" : " looks mistyped";
    String effect =
        PATH_DENIES.contains(key)
            ? ". Unless it exists as written, it also denies "
            : OTHER_DENIES.contains(key) ? ". It also denies " : ". It does not cover ";
    return Optional.of(rule + slip + effect + list + "; write that instead");
  }

  /** Most rules are plain, and compiling patterns would slow every start. */
  private static boolean isPlain(Key key, String value) {
    String marks =
        isPath(key) ? "{}[]" : isVariable(key) ? "" : key == Key.ALLOWED_DOMAINS ? ":" : "$<>";
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      boolean inBraces =
          c == ','
              && isPath(key)
              && value.lastIndexOf('{', i) > value.lastIndexOf('}', i)
              && value.indexOf('}', i) > 0;
      if (inBraces || (isPath(key) && value.startsWith("[!", i - 1)) || marks.indexOf(c) >= 0) {
        continue;
      }
      boolean betweenWords =
          c == ' '
              && !isVariable(key)
              && i > 0
              && i + 1 < value.length()
              && "~/#".indexOf(value.charAt(i + 1)) < 0;
      if (!Character.isLetterOrDigit(c) && "/._-*~=|".indexOf(c) < 0 && !betweenWords) {
        return false;
      }
    }
    return !value.endsWith("_.*");
  }

  /** Returns the valid rules that were evidently meant, or nothing if that is the rule itself. */
  private static List<String> meant(Key key, String value) {
    if (isPlain(key, value)) {
      return List.of();
    }
    String text = value.replaceAll(INVISIBLE, "").replaceAll("\\p{Z}", " ");
    Stream<String> parts =
        switch (key) {
          case ALLOW_ENV, DENY_ENV -> variables(text);
          case ALLOW_COMMANDS, DENY_COMMANDS, SSH_ALLOWED_COMMANDS, SSH_DENIED_COMMANDS ->
              commands(text);
          default -> isPath(key) ? paths(text) : Stream.empty();
        };
    List<String> meant = parts.filter(part -> isValid(key, part)).distinct().toList();
    String same = isPath(key) || isVariable(key) ? value : text.strip();
    return meant.equals(List.of(same)) ? List.of() : meant;
  }

  private static Stream<String> paths(String text) {
    if (text.matches("(?s).*\\\\[^\\w.].*")) {
      return Stream.empty(); // Whoever escapes a character means each one.
    }
    String bare = text.strip().replaceFirst("\\s#\\s.*", "").replaceFirst("^\\[(.*, .*)]$", "$1");
    return split(bare.replace("file:///", "/").replace('\\', '/'), BETWEEN_PATHS);
  }

  private static Stream<String> commands(String text) {
    String bare = text.matches("\\s*([\"'])[^\"'/]* [^\"']*\\1\\s*") ? unquoted(text) : text;
    if (bare.matches("(?s).*[\"'\\\\].*")) {
      return Stream.empty();
    }
    // Claude Code ends a prefix with ":*", which is a wildcard only in the name of a script.
    return split(bare, BETWEEN_COMMANDS)
        .map(rule -> rule.contains(" run ") ? rule : rule.replaceFirst("(?<=\\w):\\*$", ""));
  }

  private static Stream<String> variables(String text) {
    return split(text, "[,;:|\\s](?![^{]*})")
        .map(name -> name.replaceFirst("^\\$\\{(\\w+)}$", "$1").replace(".*", "*"))
        .map(name -> name.replaceAll("^[$%^]|[$%]$", ""));
  }

  private static Stream<String> split(String text, String separator) {
    return Stream.of(text.split(separator, -1)).map(RuleTypos::unquoted);
  }

  private static String unquoted(String text) {
    return text.strip().replaceFirst("^" + QUOTE + "(.*)" + QUOTE + "$", "$1");
  }

  /** Describes a mistake that has no evident correction, or returns nothing. */
  private static String flaw(Key key, String value) {
    if (value.matches("(?s).*[\\p{Cf}\\p{Cc}\\p{Z}&&[^ ]].*")) {
      return " holds an invisible character or an unusual space; retype it";
    }
    if (isVariable(key) && value.matches(".*[?\\[{(].*")) {
      return " matches only that very name; the one wildcard is *";
    }
    if (!isPath(key)) {
      return "";
    }
    if (value.matches(".*/\\$(\\{\\w+}|[A-Z_]+(/|$)).*|(.*/)?%\\w+%(/.*)?")) {
      return " holds a variable, which is not expanded; spell the path out";
    }
    if (value.matches("!.*|(Read|Write|Edit)\\(.*\\)")) {
      return " is taken as a file's name; give the path or the glob alone";
    }
    return PATH_DENIES.contains(key) && value.matches("[^{\\[\\\\]*\\w,\\w\\w[^}]*")
        ? " is one path; give each path an entry of its own, or write the comma as \\,"
        : "";
  }

  private static boolean isVariable(Key key) {
    return key == Key.ALLOW_ENV || key == Key.DENY_ENV;
  }

  private static boolean isPath(Key key) {
    return key == Key.ALLOW_UNIX_SOCKETS
        || (key.path().startsWith("filesystem.") && key != Key.ALLOW_PROTECTED);
  }

  private static boolean isValid(Key key, String value) {
    try {
      return CheckedSettings.EMPTY.with(key, value).has(key);
    } catch (SandboxException malformed) {
      return false;
    }
  }
}
