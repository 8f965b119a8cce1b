package dev.fence.cli;

import dev.fence.Change;
import java.nio.file.Path;
import java.util.List;

/** Prints changes as one patch: exact for a file or pipe, coloured and harmless for a terminal. */
final class DiffPrinter {
  private static final String BINARY = "GIT binary patch";

  private DiffPrinter() {}

  static void print(List<Change> changes) {
    boolean terminal = Console.isTerminal(1);
    boolean colour = System.getenv().getOrDefault("NO_COLOR", "").isEmpty();
    int inGit = 0;
    int other = 0;
    for (Change change : changes) {
      if (isInGitFolder(change.relativePath())) {
        inGit++;
        continue;
      }
      String diff = change.diff();
      if (diff.isEmpty()) {
        other++;
      } else {
        Console.print(terminal ? forTerminal(diff, colour) : diff);
      }
    }
    if (inGit + other > 0) {
      Console.note(
          "a patch cannot hold "
              + ChangesCommand.counted(inGit + other)
              + " (folders, times, attributes or .git); see fence changes show");
    }
  }

  /** git apply refuses the whole of a patch that names such a path. */
  private static boolean isInGitFolder(Path path) {
    for (Path name : path) {
      if (name.toString().equalsIgnoreCase(".git")) {
        return true;
      }
    }
    return false;
  }

  private static String forTerminal(String diff, boolean colour) {
    StringBuilder out = new StringBuilder();
    boolean inHunk = false;
    boolean inBinary = false;
    for (String line : diff.substring(0, diff.length() - 1).split("\n", -1)) {
      if (line.startsWith("diff --git ")) {
        inHunk = false;
        inBinary = false;
      } else if (inBinary) {
        continue;
      }
      inHunk |= line.startsWith("@@");
      inBinary = line.equals(BINARY);
      String shown = inBinary ? "Binary files differ" : printableWithTabs(line);
      String code = inHunk ? hunkColour(line) : "1";
      out.append(colour && !code.isEmpty() ? "\033[" + code + "m" + shown + "\033[m" : shown);
      out.append('\n');
    }
    return out.toString();
  }

  private static String printableWithTabs(String line) {
    String[] parts = line.replace("\r", "^M").split("\t", -1);
    return String.join("\t", List.of(parts).stream().map(Console::printable).toList());
  }

  private static String hunkColour(String line) {
    return switch (line.charAt(0)) {
      case '+' -> "32";
      case '-' -> "31";
      case '@' -> "36";
      default -> "";
    };
  }
}
