package dev.fence.config.template;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the repositories that an init script declares, in Groovy or Kotlin. A script is a program,
 * so this reads only what is plain: a string, or a name that was given one, as a repository's URL.
 */
final class GradleScript {
  private static final Set<String> REPOSITORIES = Set.of("maven", "ivy");
  private static final Set<String> URL_SETTERS = Set.of("url", "setUrl", "artifactUrls");

  /** What may stand between a setter and its value. */
  private static final Set<String> WRAPPERS =
      Set.of(
          ("= : ( . new uri url URI URL java net create project providers property findProperty"
                  + " gradleProperty")
              .split(" ", -1));

  private record Token(String text, boolean isString) {}

  private final List<Token> tokens = new ArrayList<>();
  private final Map<String, String> values;

  private GradleScript(Map<String, String> properties) {
    values = new HashMap<>(properties);
  }

  /** Returns the URLs. A script may name one by a key of {@code gradle.properties}. */
  static List<String> repositories(String script, Map<String, String> properties) {
    GradleScript reader = new GradleScript(properties);
    for (int at = 0; at < script.length(); ) {
      at = reader.readToken(script, at);
    }
    return reader.findUrls();
  }

  /** Returns where the next token may start. */
  private int readToken(String script, int at) {
    if (script.startsWith("//", at) || script.startsWith("/*", at)) {
      return after(script, script.startsWith("//", at) ? "\n" : "*/", at + 2);
    }
    char c = script.charAt(at);
    if (c == '"' || c == '\'') {
      return readString(script, at, c);
    }
    int end = at + 1;
    while (Character.isJavaIdentifierPart(c)
        && end < script.length()
        && Character.isJavaIdentifierPart(script.charAt(end))) {
      end++;
    }
    if (!Character.isWhitespace(c)) {
      tokens.add(new Token(script.substring(at, end), false));
    }
    return end;
  }

  private int readString(String script, int at, char mark) {
    String triple = String.valueOf(mark).repeat(3);
    String quote = script.startsWith(triple, at) ? triple : String.valueOf(mark);
    int start = at + quote.length();
    int end = start;
    while (end < script.length()
        && !script.startsWith(quote, end)
        && (quote.equals(triple) || script.charAt(end) != '\n')) {
      end += script.charAt(end) == '\\' ? 2 : 1;
    }
    tokens.add(new Token(script.substring(start, Math.min(end, script.length())), true));
    return end + quote.length();
  }

  private static int after(String script, String end, int from) {
    int found = script.indexOf(end, from);
    return found < 0 ? script.length() : found + end.length();
  }

  private List<String> findUrls() {
    List<String> urls = new ArrayList<>();
    Deque<String> blocks = new ArrayDeque<>();
    String lastBlockName = "";
    for (int i = 0; i < tokens.size(); i++) {
      String word = word(i);
      if (word.equals("{")) {
        blocks.push(lastBlockName);
        lastBlockName = "";
      } else if (word.equals("}")) {
        blocks.poll();
        lastBlockName = "";
      } else if (isBlockName(word) && !lastBlockName.equals("publishing")) {
        lastBlockName = word;
      }
      boolean inRepository = blocks.stream().anyMatch(GradleScript::isBlockName);
      boolean declares =
          (REPOSITORIES.contains(word) && word(i + 1).equals("("))
              || (URL_SETTERS.contains(word) && inRepository);
      if (word(i + 1).equals("=") && word(i + 2).equals("=")) {
        continue; // a comparison
      }
      if (declares && !blocks.contains("publishing")) {
        urls.add(valueAt(i + 1));
      } else if (!word.isEmpty() && word(i + 1).equals("=")) {
        // Kotlin puts a type between the name and its value.
        values.putIfAbsent(word(i - 1).equals(":") ? word(i - 2) : word, valueAt(i + 2));
      }
    }
    return urls;
  }

  private static boolean isBlockName(String word) {
    return REPOSITORIES.contains(word) || word.equals("repositories") || word.equals("publishing");
  }

  /** Returns the string that an expression plainly stands for, or nothing. */
  private String valueAt(int start) {
    int i = start;
    while (WRAPPERS.contains(word(i))) {
      i++;
    }
    if (i >= tokens.size()) {
      return "";
    }
    Token token = tokens.get(i);
    // A string may be a property's name, or start with a variable.
    String name = token.text.replaceFirst("^\\$\\{?(\\w+)}?(/.*)?$", "$1");
    return values.getOrDefault(name, token.isString ? token.text : "");
  }

  /** Returns a token that is no string, or nothing. */
  private String word(int index) {
    boolean exists = index >= 0 && index < tokens.size();
    return exists && !tokens.get(index).isString ? tokens.get(index).text : "";
  }
}
