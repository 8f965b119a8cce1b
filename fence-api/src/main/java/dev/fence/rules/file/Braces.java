package dev.fence.rules.file;

import dev.fence.text.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Expands {@code {a,b}} in a path rule, as a shell does. */
final class Braces {
  private static final int MAX_EXPANSIONS = 256;

  private Braces() {}

  static List<String> expand(String text) {
    List<String> done = new ArrayList<>();
    Deque<String> pending = new ArrayDeque<>(List.of(text));
    while (!pending.isEmpty()) {
      String next = pending.removeFirst();
      if (!expandInnermost(next, pending)) {
        done.add(next);
      }
      if (done.size() + pending.size() > MAX_EXPANSIONS) {
        throw Text.invalid("path", text, "use at most " + MAX_EXPANSIONS + " alternatives");
      }
    }
    return done;
  }

  private static boolean expandInnermost(String text, Deque<String> results) {
    // For each open brace, its position and those of its commas.
    Deque<List<Integer>> open = new ArrayDeque<>();
    int i = 0;
    while (i < text.length()) {
      char c = text.charAt(i);
      if (c == '{') {
        open.push(new ArrayList<>(List.of(i)));
      } else if (c == ',' && !open.isEmpty()) {
        open.element().add(i);
      } else if (c == '}' && !open.isEmpty()) {
        List<Integer> cuts = open.pop();
        if (cuts.size() > 1) {
          cuts.add(i);
          for (int k = 1; k < cuts.size(); k++) {
            String choice = text.substring(cuts.get(k - 1) + 1, cuts.get(k));
            results.add(text.substring(0, cuts.get(0)) + choice + text.substring(i + 1));
          }
          return true;
        }
      }
      i += c == '\\' ? 2 : 1;
    }
    return false;
  }
}
