package dev.fence.rules.command;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A git command that brings one commit's files into the work tree. A command line that is not
 * plainly one is not recognised.
 */
public record GitCheckout(Kind kind, String revision) {
  /** Which differences it applies. */
  public enum Kind {
    /** Those between HEAD and the commit. */
    SWITCH,
    /** Those that the commit has gained since it parted from HEAD. */
    MERGE,
    /** The commit's own, forwards or backwards. */
    PICK
  }

  /**
   * How a subcommand begins, and how it reads its arguments.
   *
   * @param firstStep what it makes in the git directory before any change, and cannot do without
   * @param valued the options that take the next word
   * @param other the options with which it does something else
   */
  private record Subcommand(Kind kind, String firstStep, Set<String> valued, Set<String> other) {
    Subcommand(Kind kind, String firstStep, String valued, String other) {
      this(kind, firstStep, Arguments.set(valued), Arguments.set(other));
    }
  }

  private static final String INDEX_LOCK = "index.lock";

  /** A merge that cannot lock the index records itself as a conflict, with nothing merged. */
  private static final String MERGE_LOCK = "ORIG_HEAD.lock";

  private static final String REBASE_FOLDER = "rebase-merge";

  /** The names in a git directory that one of these commands begins by making. */
  public static final List<String> FIRST_STEPS = List.of(INDEX_LOCK, MERGE_LOCK, REBASE_FOLDER);

  private static final Subcommand PICK =
      new Subcommand(Kind.PICK, INDEX_LOCK, "-X", "-m --mainline --strategy");

  private static final Map<String, Subcommand> SUBCOMMANDS =
      Map.of(
          "checkout", new Subcommand(Kind.SWITCH, INDEX_LOCK, "-b -B --orphan", "-p --patch"),
          "switch", new Subcommand(Kind.SWITCH, INDEX_LOCK, "-c -C --create", "--orphan"),
          "reset", new Subcommand(Kind.SWITCH, INDEX_LOCK, "", ""),
          "merge", new Subcommand(Kind.MERGE, MERGE_LOCK, "-m -F -X", "-s --strategy"),
          "rebase", new Subcommand(Kind.MERGE, REBASE_FOLDER, "-X -x --exec", "--keep-base"),
          "cherry-pick", PICK,
          "revert", PICK);

  private static final Set<String> RESETS_FILES = Arguments.set("--hard --keep --merge");

  /** Recognises one that begins now, by a process's arguments and the name that it is making. */
  public static Optional<GitCheckout> beginning(List<String> argv, String made) {
    List<String> words = GitSteps.subcommand(argv);
    Subcommand syntax = words.isEmpty() ? null : SUBCOMMANDS.get(words.get(0));
    if (syntax == null
        || !syntax.firstStep.equals(made)
        || (words.get(0).equals("reset") && Collections.disjoint(words, RESETS_FILES))) {
      return Optional.empty();
    }
    List<String> operands = new ArrayList<>();
    for (int i = 1; i < words.size(); i++) {
      String word = words.get(i);
      boolean pathsFollow = word.equals("--") && i + 1 < words.size();
      if (pathsFollow || syntax.other.contains(word.split("=", -1)[0])) {
        return Optional.empty();
      } else if (syntax.valued.contains(word)) {
        i++;
      } else if (!Arguments.isOption(word)) {
        operands.add(word.equals("-") ? "@{-1}" : word);
      }
    }
    int onto = words.indexOf("--onto");
    boolean rebasesOnto = operands.size() == 2 && words.indexOf(operands.get(0)) == onto + 1;
    return operands.size() == 1 || (onto > 0 && rebasesOnto)
        ? Optional.of(new GitCheckout(syntax.kind, operands.get(0)))
        : Optional.empty();
  }

  /**
   * Returns some of the files that it would write or remove, relative to the work tree. If git
   * cannot tell, there are none.
   *
   * @param wanted selects the files
   * @param git runs git in the repository, and gives what it printed if it succeeded
   */
  public List<String> changedFiles(
      Predicate<String> wanted, Function<List<String>, Optional<String>> git) {
    Optional<List<String>> changed =
        switch (kind) {
          case SWITCH ->
              diff(git, "HEAD", revision)
                  .or(() -> remoteBranch(git).flatMap(commit -> diff(git, "HEAD", commit)));
          case MERGE -> diff(git, "--merge-base", "HEAD", revision);
          case PICK -> diff(git, "--no-commit-id", revision);
        };
    List<String> files = changed.orElse(List.of()).stream().filter(wanted).toList();
    if (kind != Kind.MERGE || files.isEmpty()) {
      return files;
    }
    // A merge leaves alone what both sides have changed alike.
    Set<String> differing = Set.copyOf(diff(git, "HEAD", revision).orElse(List.of()));
    return files.stream().filter(differing::contains).toList();
  }

  /** git takes an unknown name for the branch of the one remote that has it. */
  private Optional<String> remoteBranch(Function<List<String>, Optional<String>> git) {
    return git.apply(List.of("rev-parse", "--remotes=*/" + revision))
        .map(String::strip)
        .filter(commits -> commits.matches("\\p{XDigit}+"));
  }

  private static Optional<List<String>> diff(
      Function<List<String>, Optional<String>> git, String... what) {
    List<String> args = new ArrayList<>(List.of("diff-tree", "-r", "-z", "--name-only"));
    args.addAll(List.of(what));
    args.add("--");
    return git.apply(args)
        .map(names -> Stream.of(names.split("\0")).filter(name -> !name.isEmpty()).toList());
  }
}
