package dev.fence.macos;

import dev.fence.rules.file.Glob;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Translates globs into the kernel's regular expressions, erring to one side.
 *
 * <p>Those expressions compare bytes, while a Mac's volumes usually ignore case and Unicode form.
 * Only the plainest syntax is used: no counts, and no escapes or non-ASCII text inside brackets.
 */
enum GlobTranslator {
  /** For a grant: matches nothing that the glob does not. */
  NARROW,
  /** For a deny: matches all that the glob does, in any case and Unicode form. */
  WIDE;

  /** One name of a path, with the slash before it. */
  static final String NAME = "/[^/]+";

  static final String ANY_NAMES = "(" + NAME + ")*";

  /** Ends a match at a whole name, and lets it cover what is below. */
  static final String AND_BELOW = "(/|$)";

  /** Any character but printable ASCII. Decomposed, it may start with a plain letter. */
  private static final String NOT_ASCII = "[^/]?[^ -~]+";

  private static final String OPERATORS = "\\.^$*+?()[]{}|";
  private static final String SPECIAL_IN_BRACKETS = "\\[]^-";

  /** Returns the expression for the names of a glob, each with the slash before it. */
  String names(List<String> patterns) {
    StringBuilder regex = new StringBuilder();
    patterns.forEach(name -> regex.append(name.equals("**") ? ANY_NAMES : "/" + name(name)));
    return regex.toString();
  }

  /** Returns the expression for one name of a glob. */
  String name(String pattern) {
    Set<String> choices = new LinkedHashSet<>();
    choices.add(wildcards(pattern));
    if (this == WIDE) {
      choices.add(wildcards(Normalizer.normalize(pattern, Normalizer.Form.NFC)));
    }
    choices.remove("");
    if (choices.isEmpty() || pattern.contains("[") || pattern.contains("\\")) {
      // A glob also matches the name that is spelt like it, such as [id].
      choices.add(plain(pattern));
    }
    return either(choices);
  }

  /** Returns the expression for a text with no wildcards. */
  String plain(String text) {
    StringBuilder regex = new StringBuilder();
    text.codePoints().forEach(c -> regex.append(character(c)));
    return regex.toString();
  }

  static String either(Collection<String> choices) {
    String joined = String.join("|", choices);
    return choices.size() == 1 ? joined : "(" + joined + ")";
  }

  /** Returns the empty string for a pattern that nothing can match. */
  private String wildcards(String pattern) {
    StringBuilder regex = new StringBuilder();
    int at = 0;
    while (at < pattern.length()) {
      int classEnd = Glob.classEnd(pattern, at);
      char c = pattern.charAt(at++);
      if (c == '*') {
        regex.append(regex.toString().endsWith("[^/]*") ? "" : "[^/]*");
      } else if (c == '?') {
        regex.append(this == WIDE ? "[^/][^ -~]*" : "[ -.0-~]");
      } else if (classEnd >= 0) {
        Set<String> members = members(pattern.substring(at, classEnd));
        if (members.isEmpty()) {
          return "";
        }
        regex.append(either(members));
        at = classEnd + 1;
      } else {
        int start = c == '\\' && at < pattern.length() ? at : at - 1;
        regex.append(character(pattern.codePointAt(start)));
        at = pattern.offsetByCodePoints(start, 1);
      }
    }
    return regex.toString();
  }

  private String character(int c) {
    if (this == NARROW) {
      return escaped(c);
    }
    if (c < 0x80) {
      return Character.isLetter(c)
          ? "[" + Character.toUpperCase((char) c) + Character.toLowerCase((char) c) + "]"
          : escaped(c);
    }
    Set<String> spellings = new LinkedHashSet<>();
    for (int variant : new int[] {c, Character.toLowerCase(c), Character.toUpperCase(c)}) {
      String composed = Character.toString(variant);
      spellings.add(composed);
      spellings.add(NARROW.plain(Normalizer.normalize(composed, Normalizer.Form.NFD)));
    }
    return either(spellings);
  }

  private static String escaped(int c) {
    return (OPERATORS.indexOf(c) >= 0 ? "\\" : "") + Character.toString(c);
  }

  /** Returns expressions that together match the characters of a class such as {@code !a-z}. */
  private Set<String> members(String body) {
    boolean negated = body.startsWith("!") || body.startsWith("^");
    int[] listed = body.substring(negated ? 1 : 0).codePoints().toArray();
    BitSet ascii = new BitSet();
    Set<String> choices = new LinkedHashSet<>();
    int at = 0;
    while (at < listed.length) {
      int first = listed[at];
      at += at + 2 < listed.length && listed[at + 1] == '-' ? 3 : 1;
      int last = listed[at - 1];
      for (int c = first; c <= Math.min(last, '~'); c++) {
        ascii.set(c);
      }
      if (!negated && (first < ' ' || last > '~')) {
        if (first == last) {
          choices.add(character(first));
        } else if (this == WIDE) {
          choices.add(NOT_ASCII);
        }
      }
    }
    if (negated) {
      ascii.flip(0, '~' + 1);
    }
    if (negated && this == WIDE) {
      choices.add(NOT_ASCII);
    }
    ascii.clear(0, ' ');
    ascii.clear('/');
    choices.addAll(bracketed(this == WIDE && !negated ? inBothCases(ascii) : ascii));
    return choices;
  }

  private static BitSet inBothCases(BitSet ascii) {
    BitSet both = new BitSet();
    for (int c : ascii.stream().toArray()) {
      both.set(Character.toLowerCase(c));
      both.set(Character.toUpperCase(c));
    }
    return both;
  }

  private static List<String> bracketed(BitSet ascii) {
    List<String> choices = new ArrayList<>();
    StringBuilder inside = new StringBuilder();
    for (int c : ascii.stream().toArray()) {
      if (SPECIAL_IN_BRACKETS.indexOf(c) >= 0) {
        choices.add(escaped(c));
      } else {
        inside.append((char) c);
      }
    }
    if (!inside.isEmpty()) {
      choices.add("[" + inside + "]");
    }
    return choices;
  }
}
