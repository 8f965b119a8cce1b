package dev.fence.config;

import java.util.Locale;

/** Measures how far a misspelt name is from a known one. */
public final class Spelling {
  /** Longer than any known name, and short enough that a huge one costs no time. */
  private static final int MAX_LENGTH = 64;

  private Spelling() {}

  /** Drops what tells camelCase from snake_case and kebab-case. */
  static String fold(String name) {
    return name.toLowerCase(Locale.ROOT).replace("_", "").replace("-", "").replace(" ", "");
  }

  /** Counts the letters to insert, remove, replace or swap with a neighbour. */
  public static int distance(String first, String second) {
    String a = fold(first.substring(0, Math.min(first.length(), MAX_LENGTH)));
    String b = fold(second);
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int best = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        best = Math.min(best, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        boolean swapped =
            i > 1
                && j > 1
                && a.charAt(i - 1) == b.charAt(j - 2)
                && a.charAt(i - 2) == b.charAt(j - 1);
        cost[i][j] = swapped ? Math.min(best, cost[i - 2][j - 2] + 1) : best;
      }
    }
    return cost[a.length()][b.length()];
  }
}
