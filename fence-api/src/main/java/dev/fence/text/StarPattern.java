package dev.fence.text;

/** Matches text against a pattern with one wildcard, in at most the product of both lengths. */
public final class StarPattern {
  private StarPattern() {}

  /** Returns whether all of the text matches, where {@code any} stands for any characters. */
  public static boolean matches(String pattern, char any, String text) {
    int p = 0;
    int t = 0;
    int star = -1;
    int resume = 0;
    while (t < text.length()) {
      if (p < pattern.length() && pattern.charAt(p) == any) {
        star = p++;
        resume = t;
      } else if (p < pattern.length() && pattern.charAt(p) == text.charAt(t)) {
        p++;
        t++;
      } else if (star >= 0) {
        p = star + 1;
        t = ++resume;
      } else {
        return false;
      }
    }
    while (p < pattern.length() && pattern.charAt(p) == any) {
      p++;
    }
    return p == pattern.length();
  }
}
