package dev.fence.rules.command;

import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * One reading of a command line. {@code node /usr/bin/npm publish} has two: node's and npm's.
 *
 * @param path the file behind the name, as far as it is known
 * @param claimed whether only {@code argv[0]} gives this name. The caller chooses that freely, so
 *     it can bring a denial and never an allowance.
 */
public record CommandReading(String name, String path, List<String> args, boolean claimed) {
  /** One file that is many programs, chosen by {@code argv[0]}. */
  private static final Set<String> MULTI_CALL =
      Arguments.set("busybox toybox coreutils kmod rustup");

  private static final Set<String> SHELLS = Arguments.set("sh bash dash ash ksh mksh zsh fish");
  private static final Set<String> SHELL_VALUED = Arguments.set("-o -O --rcfile --init-file");
  private static final Set<String> INTERPRETERS =
      Arguments.set("node nodejs bun python pypy perl ruby php");
  private static final Set<String> INTERPRETER_VALUED =
      Arguments.set(
          "-r --require --import --loader --experimental-loader --conditions --env-file -W -X");
  private static final Set<String> INLINE_CODE = Arguments.set("-c -e -p --eval --print");
  private static final Set<String> LOADER_VALUED =
      Arguments.set(
          "--library-path --preload --audit --argv0 --inhibit-rpath --glibc-hwcaps-prepend"
              + " --glibc-hwcaps-mask");
  private static final List<String> PACKAGE_MANAGERS = List.of("npm", "npx", "yarn", "pnpm");
  private static final int MAX_LAYERS = 8;

  public CommandReading {
    name = ProgramNames.comparable(name);
  }

  /**
   * Returns the names, with {@code *} for any text, of the programs that are also read as others.
   */
  static List<String> standIns() {
    List<String> names = new ArrayList<>(List.of("git-*", "ld.so", "ld-*"));
    names.addAll(MULTI_CALL);
    names.addAll(SHELLS);
    for (String start : INTERPRETERS) {
      names.add(start + "*");
    }
    for (String start : PACKAGE_MANAGERS) {
      names.add(start + "*");
    }
    return names;
  }

  /** Returns the readings of a command that is known only by its words. */
  public static List<CommandReading> readings(List<String> argv) {
    List<CommandReading> calls = new ArrayList<>();
    addFirstWord(calls, argv, 0);
    return calls;
  }

  /** Returns the readings of an exec of a file. */
  public static List<CommandReading> readings(String path, String realPath, List<String> argv) {
    List<CommandReading> calls = new ArrayList<>();
    List<String> args = Arguments.from(argv, 1);
    String real = PathText.name(realPath);
    String argv0 = argv.isEmpty() ? path : argv.get(0);
    // A login shell's name starts with a dash.
    String own = PathText.name(argv0.startsWith("-") ? argv0.substring(1) : argv0);
    boolean multiCall = MULTI_CALL.contains(real);
    add(calls, new CommandReading(PathText.name(path), path, args, false), 0);
    if (!realPath.equals(path) && (!multiCall || own.startsWith(real))) {
      add(calls, new CommandReading(real, realPath, args, false), 0);
    }
    if (!own.equals(PathText.name(path)) && !own.equals(real)) {
      add(calls, new CommandReading(own, path, args, !multiCall), 0);
    }
    return calls;
  }

  private static void addFirstWord(List<CommandReading> calls, List<String> argv, int layer) {
    if (!argv.isEmpty()) {
      String path = argv.get(0);
      add(
          calls,
          new CommandReading(PathText.name(path), path, Arguments.from(argv, 1), false),
          layer);
    }
  }

  /**
   * A name that gets a further reading here must fit {@link #standIns}, or its exec goes unjudged.
   */
  private static void add(List<CommandReading> calls, CommandReading call, int layer) {
    calls.add(call);
    String packageManager = packageManagerOf(call.name);
    if (call.name.startsWith("git-")) {
      calls.add(call.undashed("git"));
    } else if (!packageManager.isEmpty()) {
      calls.add(new CommandReading(packageManager, call.path, call.args, call.claimed));
    } else if (layer < MAX_LAYERS && !call.claimed) {
      addFirstWord(calls, call.hosted(), layer + 1);
    }
  }

  /** Reads {@code tool-word args} as {@code tool word args}. */
  CommandReading undashed(String tool) {
    List<String> words = new ArrayList<>();
    words.add(name.substring(tool.length() + 1));
    words.addAll(args);
    return new CommandReading(tool, path, words, claimed);
  }

  /** Other scripts keep their ending: a project's {@code shutdown.js} is not {@code shutdown}. */
  private static String packageManagerOf(String script) {
    if (script.endsWith(".js") || script.endsWith(".cjs") || script.endsWith(".mjs")) {
      for (String tool : PACKAGE_MANAGERS) {
        String rest = script.startsWith(tool) ? script.substring(tool.length()) : "";
        if (rest.matches("(-cli|-[0-9.]+)?\\.[cm]?js")) {
          return tool;
        }
      }
    }
    return "";
  }

  /** Returns the command that this one runs in its own process, with no further exec. */
  private List<String> hosted() {
    if (name.equals("busybox") || name.equals("toybox") || name.equals("coreutils")) {
      return args;
    }
    if (name.equals("ld.so") || (name.startsWith("ld-") && name.contains(".so"))) {
      List<String> options = args.subList(0, Arguments.firstOperand(args, LOADER_VALUED));
      boolean inspects = options.contains("--verify") || options.contains("--list");
      return inspects ? List.of() : Arguments.from(args, options.size());
    }
    if (isShell()) {
      return hasShellOption('c') || hasShellOption('n') || hasShellOption('s')
          ? List.of()
          : Arguments.from(args, ownOptions().size());
    }
    if (isInterpreter()) {
      List<String> options = ownOptions();
      return options.stream().anyMatch(INLINE_CODE::contains)
          ? List.of()
          : Arguments.from(args, options.size());
    }
    return List.of();
  }

  boolean isShell() {
    return SHELLS.contains(name);
  }

  private boolean isInterpreter() {
    int end = name.length();
    while (end > 0 && "0123456789.".indexOf(name.charAt(end - 1)) >= 0) {
      end--;
    }
    return INTERPRETERS.contains(name.substring(0, end));
  }

  /** Returns the words among which this program finds its options: not a script's, for one. */
  List<String> ownOptions() {
    if (isShell()) {
      List<String> dashed =
          args.stream().map(arg -> arg.startsWith("+") ? "-" + arg.substring(1) : arg).toList();
      return args.subList(0, Arguments.firstOperand(dashed, SHELL_VALUED));
    }
    if (isInterpreter()) {
      return args.subList(0, Arguments.firstOperand(args, INTERPRETER_VALUED));
    }
    return args.contains("--") ? args.subList(0, args.indexOf("--") + 1) : args;
  }

  boolean hasShellOption(char letter) {
    for (String option : ownOptions()) {
      if (option.startsWith("-") && !option.startsWith("--") && option.indexOf(letter) > 0) {
        return true;
      }
    }
    return false;
  }
}
