package dev.fence.rules.command;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/**
 * A program and its words. Where a command line can be read in several ways, a denial takes any
 * reading and an allowance only the certain one.
 */
final class ArgumentPattern {
  private static final int MAX_RULE_CLUSTER = 3;
  private static final int MAX_ARGUMENT_CLUSTER = 6;

  private final Wildcard program;
  private final Wildcard path;
  private final List<Wildcard> words = new ArrayList<>();
  private final boolean exact;

  /** Takes the program and words with {@link Wildcard#ANY} in them. Exact means no more words. */
  ArgumentPattern(List<String> text, boolean exact) {
    this.exact = exact;
    program = new Wildcard(ProgramNames.comparable(PathText.name(text.get(0))));
    path = new Wildcard(Arguments.canonical(text.get(0)));
    for (String word : Arguments.from(text, 1)) {
      words.add(new Wildcard(word.endsWith("=") ? word : Arguments.canonical(word)));
    }
  }

  Wildcard program() {
    return program;
  }

  /** Returns whether this covers every use of its program. */
  boolean isWholeProgram() {
    return words.stream().allMatch(Wildcard::isGap) && !(exact && words.isEmpty());
  }

  boolean hasWord(String word) {
    return words.contains(new Wildcard(word));
  }

  /** Returns the program's base name, with {@code *} as a wildcard. */
  String programName() {
    return program.pattern().replace(Wildcard.ANY, '*');
  }

  /** Adds the names that a call has if it may match, with {@code *} as a wildcard. */
  void addNamesTo(Set<String> names) {
    String name = programName();
    names.add(name);
    if (!words.isEmpty()) {
      names.add(name + "-*");
    }
  }

  /** Returns whether the call may be what this pattern describes. */
  boolean mayMatch(CommandReading call) {
    if (program.matches(call.name())) {
      return exact ? leads(call) : contains(call);
    }
    return isDashed(call) && mayMatch(call.undashed(program.pattern()));
  }

  /** Returns whether the call certainly is what this pattern describes. */
  boolean surelyMatches(CommandReading call) {
    if (!program.matches(call.name())) {
      return isDashed(call) && surelyMatches(call.undashed(program.pattern()));
    }
    boolean elsewhere =
        path.pattern().contains("/")
            && call.path().contains("/")
            && !path.matches(Arguments.canonical(call.path()));
    return !call.claimed() && !elsewhere && leads(call);
  }

  private boolean isDashed(CommandReading call) {
    String tool = program.pattern();
    return !words.isEmpty()
        && !words.get(0).isGap()
        && program.isLiteral()
        && call.name().startsWith(tool)
        && call.name().startsWith("-", tool.length())
        && words.get(0).matches(call.name().substring(tool.length() + 1));
  }

  /** The strict reading: the words start the arguments, after options whose shape is known. */
  private boolean leads(CommandReading call) {
    List<String> args = call.args();
    BitSet at = new BitSet();
    at.set(0);
    if (!words.isEmpty()) {
      at.set(Arguments.subcommand(call.name(), args));
    }
    for (Wildcard word : words) {
      BitSet next = new BitSet();
      if (word.isGap()) {
        next.set(at.nextSetBit(0), args.size() + 1);
      } else if (word.pattern().endsWith("=") && !exact) {
        next = args.stream().anyMatch(arg -> same(word, arg)) ? at : next;
      } else {
        for (int i = at.nextSetBit(0); i >= 0 && i < args.size(); i = at.nextSetBit(i + 1)) {
          next.set(i + 1, same(word, args.get(i)));
        }
      }
      if (next.isEmpty()) {
        return false;
      }
      at = next;
    }
    return !exact || at.get(args.size());
  }

  /**
   * The wide reading: the subcommands lead, options and settings stand anywhere, and the remaining
   * words follow in their order.
   */
  private boolean contains(CommandReading call) {
    BitSet at = new BitSet();
    at.set(0);
    boolean leading = true;
    for (int w = 0; w < words.size() && !at.isEmpty(); w++) {
      Wildcard word = words.get(w);
      boolean setting = word.pattern().contains("=");
      boolean option = Arguments.isOption(word.pattern());
      leading &= !setting && !option && !word.isGap();
      if (leading) {
        at = afterSubcommand(call, word, at, w == 0);
      } else if (option || setting) {
        if (!(option ? hasOption(call, word) : indexOf(call.args(), word, 0) >= 0)) {
          return false;
        }
      } else if (!word.isGap()) {
        int found = indexOf(call.args(), word, at.nextSetBit(0));
        at.clear();
        at.set(found + 1, found >= 0);
      }
    }
    return !at.isEmpty();
  }

  private static BitSet afterSubcommand(
      CommandReading call, Wildcard word, BitSet at, boolean first) {
    List<String> args = call.args();
    BitSet next = new BitSet();
    for (int i = at.nextSetBit(0); i >= 0 && i < args.size(); i = at.nextSetBit(i + 1)) {
      if (Arguments.isOption(call.name(), args.get(i))) {
        Arguments.Arity arity = Arguments.arity(call.name(), args.get(i), first);
        at.set(arity == Arguments.Arity.VALUED ? i + 2 : i + 1);
        at.set(arity == Arguments.Arity.FLAG ? i + 1 : i + 2);
      } else if (same(word, args.get(i))) {
        next.set(i + 1);
      }
    }
    return next;
  }

  private static int indexOf(List<String> args, Wildcard word, int from) {
    for (int i = from; i < args.size(); i++) {
      String arg = args.get(i);
      if (same(word, arg)
          || (Arguments.isOption(arg) && same(word, arg.substring(arg.indexOf('=') + 1)))) {
        return i;
      }
    }
    return -1;
  }

  private static boolean hasOption(CommandReading call, Wildcard option) {
    StringBuilder letters = new StringBuilder();
    String previous = "";
    for (String arg : call.ownOptions()) {
      if (same(option, arg)
          || arg.startsWith(option.pattern() + "=")
          || (previous.startsWith("--") && same(option, previous + "=" + arg))) {
        return true;
      }
      if (Arguments.isOption(arg) && arg.charAt(1) != '-') {
        letters.append(arg, 1, isCluster(arg, MAX_ARGUMENT_CLUSTER) ? arg.length() : 2);
      }
      previous = arg;
    }
    // "-rf" is also "-fr" and "-r -f", while a longer word, such as find's "-delete", is a name.
    String wanted = option.pattern().endsWith("" + Wildcard.ANY) ? chop(option) : option.pattern();
    return isCluster(wanted, MAX_RULE_CLUSTER)
        && wanted.chars().skip(1).allMatch(c -> letters.indexOf(Character.toString(c)) >= 0);
  }

  private static String chop(Wildcard word) {
    return word.pattern().substring(0, word.pattern().length() - 1);
  }

  private static boolean isCluster(String option, int maxLetters) {
    return option.length() > 1
        && option.length() <= maxLetters + 1
        && option.chars().skip(1).allMatch(Character::isLetter);
  }

  private static boolean same(Wildcard word, String arg) {
    return word.pattern().endsWith("=")
        ? new Wildcard(word.pattern() + Wildcard.ANY + Wildcard.ANY).matches(arg)
        : word.matches(Arguments.canonical(arg));
  }
}
