package dev.fence.rules.host;

import java.net.IDN;
import java.text.Normalizer;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Spells a name in ASCII as browsers, curl and Node do (UTS 46, non-transitional). The JDK has only
 * IDNA 2003, which turns {@code straße.de} into {@code strasse.de}, a name with another owner.
 */
final class InternationalName {
  /** Sharp s, final sigma and the two joiners, which IDNA 2003 replaces or drops. */
  private static final String KEPT = "\u00df\u03c2\u200c\u200d";

  // Punycode's parameters, from RFC 3492.
  private static final int BASE = 36;
  private static final int T_MIN = 1;
  private static final int T_MAX = 26;
  private static final int SKEW = 38;
  private static final int DAMP = 700;
  private static final int INITIAL_BIAS = 72;
  private static final int INITIAL_N = 0x80;

  private InternationalName() {}

  /**
   * Returns the ASCII form.
   *
   * @throws IllegalArgumentException if the name holds a character that no name may
   */
  static String toAscii(String name) {
    var unused = byOldRules(name);
    String mapped =
        Normalizer.normalize(name, Normalizer.Form.NFKC)
            .codePoints()
            .mapToObj(InternationalName::mapped)
            .collect(Collectors.joining());
    return Stream.of(Normalizer.normalize(mapped, Normalizer.Form.NFC).split("[.\u3002]", -1))
        .map(label -> label.chars().allMatch(c -> c < INITIAL_N) ? label : punycode(label))
        .collect(Collectors.joining("."));
  }

  /** Returns the ASCII form that Java's and Python's own libraries dial. */
  static String byOldRules(String name) {
    return IDN.toASCII(name, IDN.ALLOW_UNASSIGNED);
  }

  private static String mapped(int c) {
    String text = Character.toString(c);
    if (KEPT.contains(text) || c == 0x3002) {
      return text;
    }
    // The JDK's case folding and its list of ignored characters are reached only through a label.
    String label =
        Character.getDirectionality(c) == Character.DIRECTIONALITY_RIGHT_TO_LEFT
                || Character.getDirectionality(c) == Character.DIRECTIONALITY_RIGHT_TO_LEFT_ARABIC
                || c < INITIAL_N
            ? "0" + text
            : IDN.toUnicode(byOldRules("0" + text), IDN.ALLOW_UNASSIGNED);
    // Capitals that are newer than IDNA 2003 are left to us, but Cherokee folds to upper case.
    boolean cherokee = Character.UnicodeScript.of(c) == Character.UnicodeScript.CHEROKEE;
    String folded = label.substring(1);
    return cherokee ? folded.toUpperCase(Locale.ROOT) : folded.toLowerCase(Locale.ROOT);
  }

  private static String punycode(String label) {
    int[] points = label.codePoints().toArray();
    StringBuilder out = new StringBuilder();
    label.chars().filter(c -> c < INITIAL_N).forEach(out::appendCodePoint);
    int basic = out.length();
    out.append(basic > 0 ? "-" : "");
    int done = basic;
    int previous = INITIAL_N;
    int bias = INITIAL_BIAS;
    long delta = 0;
    for (int next : label.codePoints().filter(c -> c >= INITIAL_N).distinct().sorted().toArray()) {
      delta += (long) (next - previous) * (done + 1);
      for (int point : points) {
        if (point < next) {
          delta++;
        } else if (point == next) {
          appendNumber(out, delta, bias);
          bias = adapted(delta / (done == basic ? DAMP : 2), done + 1);
          delta = 0;
          done++;
        }
      }
      delta++;
      previous = next + 1;
    }
    return "xn--" + out;
  }

  private static void appendNumber(StringBuilder out, long number, int bias) {
    long rest = number;
    for (int k = BASE; ; k += BASE) {
      int threshold = Math.max(T_MIN, Math.min(T_MAX, k - bias));
      boolean last = rest < threshold;
      long digit = last ? rest : threshold + (rest - threshold) % (BASE - threshold);
      out.append((char) (digit < 26 ? 'a' + digit : '0' + digit - 26));
      if (last) {
        return;
      }
      rest = (rest - threshold) / (BASE - threshold);
    }
  }

  private static int adapted(long damped, int length) {
    long delta = damped + damped / length;
    int k = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE) {
      delta /= BASE - T_MIN;
    }
    return (int) (k + (BASE - T_MIN + 1) * delta / (delta + SKEW));
  }
}
