package dev.fence.rules.command;

import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.List;

/** A command rule: one pattern, or several that are joined by pipes. */
public final class CommandRule {
  private static final String OPERAND = "<operand>";

  private final String text;
  private final List<ArgumentPattern> stages = new ArrayList<>();

  private CommandRule(String text) {
    this.text = text;
  }

  /**
   * Reads a rule. Words are split and quoted as in a shell. Outside quotes, {@code *} is a
   * wildcard, {@code |} joins the stages of a pipeline, and a last word {@code $} says that no more
   * arguments follow. {@code <operand>} is one argument that is not an option.
   *
   * @throws SandboxException if the rule is malformed
   */
  public static CommandRule parse(String text) {
    CommandRule rule = new CommandRule(text);
    if (text.indexOf('\0') >= 0) {
      throw rule.invalid("remove the NUL character");
    }
    List<String> words = new ArrayList<>();
    boolean exact = false;
    int i = 0;
    while (i < text.length()) {
      char c = text.charAt(i);
      if (isBlank(c)) {
        i++;
      } else if (c == '|') {
        rule.addStage(words, exact);
        words.clear();
        exact = false;
        i++;
      } else if (exact) {
        throw rule.invalid("a lone $ ends a command; put it in quotes to mean the character");
      } else if (!words.isEmpty() && text.startsWith(OPERAND, i)) {
        words.add(Wildcard.OPERAND);
        i += OPERAND.length();
      } else {
        int end = rule.readWord(i, words);
        exact = c == '$' && end == i + 1;
        i = end;
      }
    }
    rule.addStage(words, exact);
    return rule;
  }

  private int readWord(int start, List<String> words) {
    StringBuilder word = new StringBuilder();
    int i = start;
    while (i < text.length() && !isBlank(text.charAt(i)) && text.charAt(i) != '|') {
      char c = text.charAt(i++);
      if (c == '\'' || c == '"') {
        int close = text.indexOf(c, i);
        if (close < 0) {
          throw invalid("close the quote");
        }
        word.append(text, i, close);
        i = close + 1;
      } else if (c == '\\' && i < text.length()) {
        word.append(text.charAt(i++));
      } else if (";&<>()`".indexOf(c) >= 0) {
        throw invalid(
            "a rule is about one program and its arguments, so it cannot hold "
                + c
                + ". Write a rule for each program, use file rules for redirections, or put the"
                + " character in quotes");
      } else if (isPastedByMistake(c)) {
        throw invalid(
            "it would never match with U+%04X in it. Remove that character, or put it in plain quotes"
                .formatted((int) c));
      } else {
        word.append(c == '*' ? Wildcard.ANY : c);
      }
    }
    words.add(word.toString());
    return i;
  }

  /** A rule pasted from a web page may have no-break spaces, and would silently never match. */
  private static boolean isBlank(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c);
  }

  /** Colour codes, invisible characters and typographic quotes. */
  private static boolean isPastedByMistake(char c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.INITIAL_QUOTE_PUNCTUATION,
          Character.FINAL_QUOTE_PUNCTUATION ->
          true;
      default -> false;
    };
  }

  private void addStage(List<String> words, boolean exact) {
    List<String> kept = exact ? words.subList(0, words.size() - 1) : words;
    if (kept.isEmpty() || kept.get(0).isEmpty() || kept.get(0).endsWith("/")) {
      throw invalid("name a program, then any leading words, such as git push");
    }
    if (Wrappers.isAssignment(kept.get(0))) {
      throw invalid("start with the program; a rule cannot match variables");
    }
    stages.add(new ArgumentPattern(kept, exact));
  }

  private SandboxException invalid(String remedy) {
    return Text.invalid("command rule", text, remedy);
  }

  /** Returns the rule as it was written. */
  public String text() {
    return text;
  }

  List<ArgumentPattern> stages() {
    return stages;
  }

  boolean isPipeline() {
    return stages.size() > 1;
  }

  boolean mayMatch(CommandReading call) {
    return !isPipeline() && stages.get(0).mayMatch(call);
  }

  boolean surelyMatches(CommandReading call) {
    return !isPipeline() && stages.get(0).surelyMatches(call);
  }

  /** Returns whether the stages occur in this order, also with others between them. */
  boolean mayMatchPipeline(List<Step> pipeline) {
    int matched = 0;
    for (int i = 0; i < pipeline.size() && matched < stages.size(); i++) {
      if (pipeline.get(i).withWrapped().anyMatch(stages.get(matched)::mayMatch)) {
        matched++;
      }
    }
    return isPipeline() && matched == stages.size();
  }

  /** Returns whether the pipeline has just these stages. */
  boolean surelyMatchesPipeline(List<Step> pipeline) {
    boolean matches = isPipeline() && pipeline.size() == stages.size();
    for (int i = 0; matches && i < stages.size(); i++) {
      matches = pipeline.get(i).calls().stream().anyMatch(stages.get(i)::surelyMatches);
    }
    return matches;
  }
}
