package dev.fence.rules.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Lists every command that a POSIX or bash script spells out, whether it would be reached or not.
 * Malformed text is read as far as it goes: a shell runs the lines before a syntax error.
 */
final class ShellParser implements ShellWords.Nested {
  /** A simple command. */
  static final class Simple {
    final List<String> words = new ArrayList<>();
    boolean plain = true;
    String input = "";
  }

  private record HereDocument(Simple reader, String end, boolean expands, boolean stripsTabs) {}

  private static final Set<String> KEYWORDS =
      Arguments.set("! { } if then elif else fi while until do done coproc");

  private final ShellWords in;
  private final List<List<Simple>> found;
  private final List<HereDocument> pending = new ArrayList<>();
  private int depth;

  private ShellParser(String script, List<List<Simple>> found, int depth) {
    Step.TooDeepException.check(depth);
    this.in = new ShellWords(script, this);
    this.found = found;
    this.depth = depth;
  }

  /** Returns the pipelines of a script, those in its substitutions included. */
  static List<List<Simple>> parse(String script, int depth) {
    List<List<Simple>> found = new ArrayList<>();
    new ShellParser(script, found, depth).readAll();
    return found;
  }

  private void readAll() {
    while (!in.atEnd()) {
      new Commands().read();
    }
  }

  @Override
  public void untilParenthesis() {
    Step.TooDeepException.check(++depth);
    new Commands().read();
    depth--;
  }

  @Override
  public void script(String script) {
    new ShellParser(script, found, depth + 1).readAll();
  }

  private void readHereDocuments() {
    for (HereDocument document : pending) {
      StringBuilder body = new StringBuilder();
      while (!in.atEnd()) {
        String line = in.until('\n');
        if ((document.stripsTabs ? line.replaceFirst("^\t+", "") : line).equals(document.end)) {
          break;
        }
        body.append(line).append('\n');
      }
      document.reader.input = body.toString();
      if (document.expands) {
        new ShellParser(body.toString(), found, depth + 1).in.expandRest();
      }
    }
    pending.clear();
  }

  /** The commands up to the end of the text, or to a parenthesis that they did not open. */
  private final class Commands {
    private List<Simple> pipeline = new ArrayList<>();
    private Simple current = new Simple();
    private int subshells;
    private int arithmeticFrom = Integer.MAX_VALUE;
    private int cases;
    private boolean afterPipe;

    void read() {
      for (in.skipBlanks(); !in.atEnd(); in.skipBlanks()) {
        if (in.seesWord()) {
          afterPipe = false;
          word();
        } else if (in.takes(")")) {
          if (subshells-- == 0) {
            break;
          }
          arithmeticFrom = subshells < arithmeticFrom ? Integer.MAX_VALUE : arithmeticFrom;
          endCommand();
        } else {
          operator();
        }
      }
      endPipeline();
    }

    private void operator() {
      if (in.sees("<") || in.sees(">")) {
        redirection();
      } else if (in.takes("\n")) {
        readHereDocuments();
        if (!afterPipe) {
          endPipeline();
        }
      } else if (in.takes(";;&") || in.takes(";;") || in.takes(";&")) {
        endPipeline();
        casePattern();
      } else if (in.takes("||") || in.takes(";") || in.takes("&")) {
        // To a POSIX shell, bash's "&>" ends a command too.
        endPipeline();
      } else if (in.takes("|&") || in.takes("|")) {
        endCommand();
        afterPipe = true;
      } else {
        openParenthesis();
      }
    }

    /** "((" is arithmetic to bash and two subshells to others, so it is read as commands. */
    private void openParenthesis() {
      if (in.sees("((")) {
        arithmeticFrom = Math.min(arithmeticFrom, subshells + 2);
      }
      in.skipCharacter();
      in.skipBlanks();
      if (in.takes(")")) {
        // The name of a function that is being defined.
        current.words.clear();
        current.plain = false;
      } else {
        endCommand();
        subshells++;
      }
    }

    private void word() {
      int start = in.position();
      String word = in.word();
      String written = in.since(start);
      if ((in.sees("<") || in.sees(">")) && written.chars().allMatch(Character::isDigit)) {
        return;
      }
      if (current.words.equals(List.of("time")) && KEYWORDS.contains(written)) {
        current.words.clear();
      } else if (!current.words.isEmpty()) {
        current.words.add(word);
      } else if (Wrappers.isAssignment(written)) {
        current.plain = false;
        if (written.endsWith("=") && in.takes("(")) {
          skipWordsUntilParenthesis();
        }
      } else if (!KEYWORDS.contains(written) && !compound(written)) {
        current.words.add(word);
      }
    }

    /** Reads the words after a keyword that are not a command. */
    private boolean compound(String keyword) {
      switch (keyword) {
        case "case" -> {
          cases++;
          skipWordsUntil("in");
          casePattern();
        }
        case "esac" -> cases = Math.max(0, cases - 1);
        case "for", "select" -> {
          current.plain = false;
          in.skipBlanks();
          if (!in.takesArithmetic()) {
            skipWordsUntil("do");
          }
        }
        case "function" -> {
          current.plain = false;
          in.skipBlanks();
          in.word();
        }
        default -> {
          return false;
        }
      }
      return true;
    }

    private void skipWordsUntil(String last) {
      in.skipBlanks();
      in.word();
      do {
        in.skipBlanks();
      } while (in.seesWord() && !in.word().equals(last));
    }

    private void skipWordsUntilParenthesis() {
      for (in.skipBlanks(); !in.atEnd() && !in.takes(")"); in.skipBlanks()) {
        if (in.seesWord()) {
          in.word();
        } else {
          in.skipCharacter();
        }
      }
    }

    private void casePattern() {
      for (in.skipBlanks(); in.takes("\n"); in.skipBlanks()) {
        readHereDocuments();
      }
      int start = in.position();
      if (cases > 0) {
        in.word();
        if (in.since(start).equals("esac")) {
          cases--;
        } else {
          skipWordsUntilParenthesis();
        }
      }
    }

    private void redirection() {
      if (in.takes("<<<")) {
        current.input = target();
      } else if (subshells >= arithmeticFrom && in.takes("<<")) {
        // A shift, which must not swallow the lines after it as a here-document would.
        target();
      } else if (in.takes("<<")) {
        boolean stripsTabs = in.takes("-");
        int start = in.position();
        String end = target();
        pending.add(
            new HereDocument(current, end, in.since(start).strip().equals(end), stripsTabs));
      } else {
        boolean writes = in.takes("<>") || in.takes(">>") || in.takes(">|") || in.takes(">");
        boolean duplicates = (writes || in.takes("<")) && in.takes("&");
        String target = target();
        boolean harmless = target.equals("/dev/null") || (duplicates && target.matches("[0-9]+|-"));
        current.plain &= !writes || harmless;
      }
    }

    private String target() {
      in.skipBlanks();
      return in.word();
    }

    private void endCommand() {
      if (!current.words.isEmpty() || !current.plain) {
        pipeline.add(current);
      }
      current = new Simple();
    }

    private void endPipeline() {
      endCommand();
      if (!pipeline.isEmpty()) {
        found.add(pipeline);
        pipeline = new ArrayList<>();
      }
    }
  }
}
