package dev.fence.macos;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** A condition of the profile language. All text enters a profile through {@link #quoted}. */
record Filter(String text) {
  /** Matches nothing. It has no spelling, and drops out of whatever it is joined to. */
  static final Filter NOTHING = new Filter("");

  static final Filter FOLDER = new Filter("(vnode-type DIRECTORY)");
  static final Filter REGULAR_FILE = new Filter("(vnode-type REGULAR-FILE)");
  static final Filter SYMLINK = new Filter("(vnode-type SYMLINK)");

  /** The profile reader takes strings of up to 1024 bytes, and a character has up to four. */
  private static final int MAX_STRING = 240;

  /** Returns the expression for a string. */
  static String quoted(String text) {
    int[] characters = text.codePoints().toArray();
    List<String> pieces = new ArrayList<>();
    for (int at = 0; at == 0 || at < characters.length; at += MAX_STRING) {
      String piece = new String(characters, at, Math.min(MAX_STRING, characters.length - at));
      pieces.add('"' + piece.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
    }
    return pieces.size() == 1 ? pieces.get(0) : "(string-append " + String.join(" ", pieces) + ")";
  }

  /** Returns a filter that takes one string, such as {@code global-name}. */
  static Filter of(String name, String value) {
    return new Filter("(" + name + " " + quoted(value) + ")");
  }

  static Filter literal(String path) {
    return of("literal", path);
  }

  static Filter subpath(String path) {
    return of("subpath", path);
  }

  /** Takes an ordinary string: in the {@code #"..."} form a quote cannot be escaped. */
  static Filter regex(String regex) {
    return of("regex", regex);
  }

  static Filter anyOf(Filter... filters) {
    return anyOf(List.of(filters));
  }

  static Filter anyOf(Collection<Filter> filters) {
    List<Filter> distinct = filters.stream().filter(f -> !f.isNothing()).distinct().toList();
    if (distinct.size() < 2) {
      return distinct.isEmpty() ? NOTHING : distinct.get(0);
    }
    return new Filter(
        distinct.stream().map(Filter::text).collect(Collectors.joining(" ", "(require-any ", ")")));
  }

  Filter and(Filter other) {
    return isNothing() || other.isNothing()
        ? NOTHING
        : new Filter("(require-all " + text + " " + other.text + ")");
  }

  Filter except(Filter other) {
    return other.isNothing() ? this : and(new Filter("(require-not " + other.text + ")"));
  }

  boolean isNothing() {
    return text.isEmpty();
  }
}
