package dev.fence.rules.command;

import dev.fence.text.StarPattern;

/**
 * One word of a rule. Matching takes at most the product of both lengths, whatever they hold.
 *
 * @param pattern the word, with {@link #ANY} for each wildcard, so that a quoted star stays a star
 */
record Wildcard(String pattern) {
  static final char ANY = '\0';

  /** The word that stands for one argument that is not an option. */
  static final String OPERAND = ANY + "\1";

  /** Reads a pattern that has no quoting. */
  static Wildcard of(String text) {
    return new Wildcard(text.replace('*', ANY));
  }

  boolean isLiteral() {
    return pattern.indexOf(ANY) < 0;
  }

  /** Returns whether this is a lone star, which stands for any number of words. */
  boolean isGap() {
    return pattern.length() == 1 && !isLiteral();
  }

  boolean matches(String text) {
    if (isLiteral()) {
      return pattern.equals(text);
    }
    if (pattern.equals(OPERAND)) {
      return !text.startsWith("-");
    }
    // As in a shell, "rm -rf /*" is about the top folders and not about every absolute path.
    boolean withinName = pattern.startsWith("/") && !pattern.contains("" + ANY + ANY);
    if (withinName && slashes(pattern) != slashes(text)) {
      return false;
    }
    return StarPattern.matches(pattern, ANY, text);
  }

  private static long slashes(String text) {
    return text.chars().filter(c -> c == '/').count();
  }
}
