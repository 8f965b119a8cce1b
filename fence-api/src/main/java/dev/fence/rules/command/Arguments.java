package dev.fence.rules.command;

import dev.fence.text.PathText;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What is known about the way that programs read their arguments. */
final class Arguments {
  /** Whether an option takes the next word as its value. */
  enum Arity {
    FLAG,
    VALUED,
    UNKNOWN
  }

  /** For these programs, every option before the subcommand that takes a separate value. */
  private static final Map<String, Set<String>> VALUED =
      Map.of(
          "git",
          set(
              "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source"
                  + " --shallow-file"),
          "docker",
          set("-c -H -l --config --context --host --log-level --tlscacert --tlscert --tlskey"));

  private static final Set<String> USUAL_FLAGS =
      set("-- --silent --quiet --global --yes --offline --locked --frozen --force --recursive");
  private static final Set<String> NPM_FLAGS = set("-s -g -q -y -d -f --verbose --workspaces");

  private Arguments() {}

  static Set<String> set(String words) {
    return words.isEmpty() ? Set.of() : Set.of(words.split(" "));
  }

  static List<String> from(List<String> words, int index) {
    return words.subList(Math.min(index, words.size()), words.size());
  }

  static boolean isOption(String word) {
    return word.length() > 1 && word.charAt(0) == '-';
  }

  /** Returns whether a word may stand before a subcommand, as {@code cargo +nightly} does too. */
  static boolean isOption(String program, String word) {
    return isOption(word) || (program.equals("cargo") && word.startsWith("+"));
  }

  /** Classifies an option that stands before the first subcommand, or before a later one. */
  static Arity arity(String program, String option, boolean beforeFirst) {
    Set<String> valued = VALUED.get(program);
    if (valued != null && beforeFirst) {
      return valued.contains(option) ? Arity.VALUED : Arity.FLAG;
    }
    boolean flag =
        option.contains("=")
            || option.startsWith("+")
            || option.startsWith("--no-")
            || USUAL_FLAGS.contains(option)
            || (program.equals("npm") && NPM_FLAGS.contains(option));
    return flag ? Arity.FLAG : Arity.UNKNOWN;
  }

  /** Returns the index of the subcommand, or of the first option that could hide it. */
  static int subcommand(String program, List<String> args) {
    int i = 0;
    while (i < args.size() && isOption(program, args.get(i))) {
      Arity arity = arity(program, args.get(i), true);
      if (arity == Arity.UNKNOWN) {
        break;
      }
      i += arity == Arity.VALUED ? 2 : 1;
    }
    return Math.min(i, args.size());
  }

  /** Returns the index of the first operand, given all the options that take a value. */
  static int firstOperand(List<String> args, Set<String> valued) {
    int i = 0;
    while (i < args.size() && isOption(args.get(i))) {
      String option = args.get(i++);
      if (option.equals("--")) {
        break;
      }
      if (valued.contains(option) || clusterWantsValue(option, valued)) {
        i++;
      }
    }
    return Math.min(i, args.size());
  }

  private static boolean clusterWantsValue(String option, Set<String> valued) {
    for (int i = 1; i < option.length() && option.charAt(1) != '-'; i++) {
      if (valued.contains("-" + option.charAt(i))) {
        return i == option.length() - 1;
      }
    }
    return false;
  }

  /** Gives the spellings of one absolute path, such as {@code ~/} and {@code $HOME}, one form. */
  static String canonical(String word) {
    String path = word;
    for (String home : List.of("~", "$HOME", "${HOME}")) {
      if (word.startsWith(home)
          && (word.length() == home.length() || word.charAt(home.length()) == '/')) {
        String folder = System.getenv().getOrDefault("HOME", "");
        path =
            (folder.startsWith("/") ? folder : System.getProperty("user.home"))
                + word.substring(home.length());
      }
    }
    return path.startsWith("/") ? "/" + String.join("/", PathText.names(path)) : path;
  }
}
