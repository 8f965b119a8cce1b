package dev.fence.rules.command;

/** Reads the words of a shell script: quotes, escapes and the substitutions within them. */
final class ShellWords {
  /** Receives the scripts that are nested in words. */
  interface Nested {
    /** Reads commands from the same text, up to and including the closing parenthesis. */
    void untilParenthesis();

    /** Reads a script that was cut out of the text. */
    void script(String script);
  }

  /** Stands for what a substitution yields, which is not known before it runs. */
  private static final String UNKNOWN = "$_";

  private static final String OPERATORS = " \t\n;&|<>()";

  private final String text;
  private final Nested nested;
  private int at;
  private int depth;

  ShellWords(String text, Nested nested) {
    this.text = text;
    this.nested = nested;
  }

  boolean atEnd() {
    return at >= text.length();
  }

  int position() {
    return at;
  }

  /** Returns the text read since a position, as it was written. */
  String since(int position) {
    return text.substring(position, at);
  }

  boolean sees(String expected) {
    return text.startsWith(expected, at);
  }

  boolean takes(String expected) {
    boolean seen = sees(expected);
    at += seen ? expected.length() : 0;
    return seen;
  }

  boolean seesWord() {
    return !atEnd() && (OPERATORS.indexOf(text.charAt(at)) < 0 || sees("<(") || sees(">("));
  }

  void skipCharacter() {
    at = Math.min(text.length(), at + 1);
  }

  /** Skips blanks and a comment, and stops before a line's end. */
  void skipBlanks() {
    boolean more = true;
    while (more) {
      more = takes(" ") || takes("\t") || takes("\\\n");
    }
    if (sees("#")) {
      int end = text.indexOf('\n', at);
      at = end < 0 ? text.length() : end;
    }
  }

  /** Returns the text up to a character, and moves past that. */
  String until(char closer) {
    int end = text.indexOf(closer, at);
    String part = text.substring(at, end < 0 ? text.length() : end);
    at = end < 0 ? text.length() : end + 1;
    return part;
  }

  /** Reads one word, without its quoting. */
  String word() {
    StringBuilder word = new StringBuilder();
    while (seesWord()) {
      if (takes("<(") || takes(">(")) {
        nested.untilParenthesis();
        word.append(UNKNOWN);
      } else if (takes("'")) {
        word.append(until('\''));
      } else if (takes("$'")) {
        escaped(word);
      } else if (takes("\"") || takes("$\"")) {
        doubleQuoted(word);
      } else if (takes("\\")) {
        if (!takes("\n") && !atEnd()) {
          word.append(text.charAt(at++));
        }
      } else if (takes("${")) {
        parameter(word, false);
      } else {
        piece(word);
      }
    }
    return word.toString();
  }

  /** Reads all that is left as a here-document does, where only substitutions count. */
  void expandRest() {
    while (!atEnd()) {
      quotedPiece(new StringBuilder());
    }
  }

  /**
   * Reads {@code ((...))} if that is what follows. Two opening parentheses that do not close
   * together are nested subshells.
   */
  boolean takesArithmetic() {
    if (!sees("((")) {
      return false;
    }
    int end = at + 2;
    int open = 1;
    while (end < text.length() && open > 0) {
      char c = text.charAt(end++);
      open += c == '(' ? 1 : c == ')' ? -1 : 0;
      Step.TooDeepException.check(open);
    }
    if (!text.startsWith(")", end)) {
      return false;
    }
    Step.TooDeepException.check(++depth);
    while (at <= end) {
      piece(new StringBuilder());
    }
    depth--;
    return true;
  }

  private void doubleQuoted(StringBuilder word) {
    while (!atEnd() && !takes("\"")) {
      quotedPiece(word);
    }
  }

  private void quotedPiece(StringBuilder word) {
    if (sees("\\") && at + 1 < text.length() && "$`\"\\\n".indexOf(text.charAt(at + 1)) >= 0) {
      at++;
      if (!takes("\n")) {
        word.append(text.charAt(at++));
      }
    } else {
      piece(word);
    }
  }

  /** Reads a substitution, or else one character. */
  private void piece(StringBuilder word) {
    if (sees("$(")) {
      at++;
      if (!takesArithmetic()) {
        at++;
        nested.untilParenthesis();
      }
      word.append(UNKNOWN);
    } else if (takes("`")) {
      backquoted();
      word.append(UNKNOWN);
    } else if (takes("${")) {
      parameter(word, true);
    } else {
      word.append(text.charAt(at++));
    }
  }

  private void parameter(StringBuilder word, boolean quoted) {
    Step.TooDeepException.check(++depth);
    int start = at;
    StringBuilder ignored = new StringBuilder();
    while (!atEnd() && !takes("}")) {
      if (takes("\"")) {
        doubleQuoted(ignored);
      } else if (!quoted && takes("'")) {
        until('\'');
      } else if (takes("${")) {
        parameter(ignored, quoted);
      } else if (takes("\\")) {
        skipCharacter();
      } else {
        piece(ignored);
      }
    }
    depth--;
    word.append(since(start).equals("HOME}") ? "$HOME" : UNKNOWN);
  }

  private void backquoted() {
    StringBuilder script = new StringBuilder();
    while (!atEnd() && !takes("`")) {
      if (sees("\\`") || sees("\\\\") || sees("\\$")) {
        at++;
      }
      script.append(text.charAt(at++));
    }
    nested.script(script.toString());
  }

  /** Reads the rest of {@code $'...'}. */
  private void escaped(StringBuilder word) {
    while (!atEnd() && !takes("'")) {
      if (at + 1 == text.length() || !takes("\\")) {
        word.append(text.charAt(at++));
      } else if (takes("x")) {
        word.append(number(16, 2));
      } else if (takes("u")) {
        word.append(number(16, 4));
      } else if (Character.digit(text.charAt(at), 8) >= 0) {
        word.append(number(8, 3));
      } else {
        char c = text.charAt(at++);
        word.append(c == 'n' ? '\n' : c == 't' ? '\t' : c);
      }
    }
  }

  private char number(int radix, int maxDigits) {
    int value = 0;
    for (int i = 0;
        i < maxDigits && !atEnd() && Character.digit(text.charAt(at), radix) >= 0;
        i++) {
      value = value * radix + Character.digit(text.charAt(at++), radix);
    }
    return (char) value;
  }
}
