package dev.fence.config.claude;

import dev.fence.SandboxException;
import dev.fence.config.json.Node;
import java.util.List;

/**
 * One permission rule of Claude Code, {@code Tool} or {@code Tool(specifier)}, and its spelling in
 * a policy. A deny may come out wider than it was, and a grant never does.
 *
 * @param list the list that holds it: allow, ask or deny
 * @param specifier empty if the rule is about the whole tool
 */
record ClaudeRule(Node node, String list, String tool, String specifier) {
  /** What a tool's rules are about. */
  enum Subject {
    COMMAND,
    READ,
    WRITE,
    HOST,
    OTHER
  }

  static ClaudeRule of(Node node, String list) {
    String text = node.asString().strip();
    int open = text.indexOf('(');
    if (open < 0 || !text.endsWith(")")) {
      return new ClaudeRule(node, list, text, "");
    }
    String specifier = text.substring(open + 1, text.length() - 1);
    return new ClaudeRule(node, list, text.substring(0, open).strip(), specifier);
  }

  boolean grants() {
    return list.equals("allow");
  }

  Subject subject() {
    return switch (tool) {
      case "Bash" -> Subject.COMMAND;
      case "Read" -> Subject.READ;
      case "Edit", "MultiEdit", "NotebookEdit", "Write" -> Subject.WRITE;
      case "WebFetch" -> Subject.HOST;
      default -> Subject.OTHER;
    };
  }

  /** Returns whether it covers every use of its tool. */
  boolean isWholeTool() {
    return specifier.isBlank() || (subject() == Subject.COMMAND && specifier.matches("[\\s:*]+"));
  }

  /** Returns the command rule, or throws why there is none. */
  String command() {
    String words = words();
    if (!grants()) {
      // Claude Code's * also spans spaces, so "python*-c" is a program and an option.
      String spaced = words.replaceAll("(?<=\\S)\\*-", "* -");
      if (spaced.matches("(?s)\\S*[^\\s*]\\*+[^\\s*].*")) {
        throw noEquivalent("a wildcard in a program's name cannot reach into its arguments");
      }
      return spaced;
    }
    if (!words.matches("[\\w.+-]+( [\\w@%+=:,./*~ -]*)?") || (words + " ").contains("= ")) {
      throw noEquivalent("only a plain program and words can be allowed without allowing more");
    }
    return specifier.strip().endsWith("*") ? words : words + " $";
  }

  private String words() {
    return specifier.replaceAll("\\h", " ").strip().replaceFirst("(\\s*:|\\s)\\*$", "").strip();
  }

  /** Returns whether one command line could match both this rule and another. */
  boolean mayOverlap(ClaudeRule other) {
    List<String> mine = List.of(words().split("\\s+", -1));
    List<String> theirs = List.of(other.words().split("\\s+", -1));
    for (int i = 0; i < Math.min(mine.size(), theirs.size()); i++) {
      String a = i == 0 ? baseName(mine.get(i)) : mine.get(i);
      String b = i == 0 ? baseName(theirs.get(i)) : theirs.get(i);
      String plainA = plainStart(a);
      String plainB = plainStart(b);
      boolean wildA = plainA.length() < a.length();
      boolean wildB = plainB.length() < b.length();
      if (wildA || wildB) {
        return (wildA && plainB.startsWith(plainA)) || (wildB && plainA.startsWith(plainB));
      }
      if (!a.equals(b)) {
        // git-push is git push.
        return i == 0 && (a.startsWith(b + "-") || b.startsWith(a + "-"));
      }
    }
    return true;
  }

  private static String baseName(String program) {
    return program.substring(program.lastIndexOf('/') + 1);
  }

  /** Options, settings and paths match in other places and spellings, and so tell nothing. */
  private static String plainStart(String word) {
    String start = word.replaceFirst("(?s)\\*.*", "");
    return start.matches("\\w[\\w:.+-]*") ? start : "";
  }

  /** Returns the path rule, or throws why there is none. */
  String path() {
    if (!specifier.strip().equals(specifier)
        || specifier.matches("(?s).*(\\s\\*\\*|\\*\\*\\s).*")) {
      throw noEquivalent("it has stray spaces, so it matches nothing; remove them");
    }
    if (specifier.startsWith("!")) {
      throw noEquivalent("a path rule cannot be negated");
    }
    // In Claude Code's patterns a brace is just a character.
    String path = grants() ? specifier.replace("{", "\\{") : specifier;
    if (path.startsWith("//")) {
      return path.substring(1);
    }
    if (path.startsWith("/")) {
      return "." + path;
    }
    boolean bare = !path.replaceFirst("/$", "").contains("/") && !path.matches("~/?|\\.\\.?/?");
    return bare ? "**/" + path : path;
  }

  /** Returns the host rule, or throws why there is none. */
  String host() {
    String text = specifier.strip();
    if (!text.startsWith("domain:")) {
      throw noEquivalent("only domain: names a host");
    }
    return text.substring("domain:".length()).strip();
  }

  static SandboxException noEquivalent(String why) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, why);
  }

  /** Returns the line that tells the user that this rule was left out. */
  String skipped(String why) {
    return node.at(list + " " + node.text() + ": " + why);
  }
}
