package dev.fence.rules.command;

import dev.fence.text.PathText;
import java.util.List;
import java.util.Set;

/** Recognises git running git as a part of its own work, as {@code git pull} runs a merge. */
public final class GitSteps {
  /**
   * Built-in commands that choose their git children themselves. An alias cannot take such a name,
   * and a hook or an {@code --exec} line has a shell between. Commands that run whatever they are
   * told to, such as {@code bisect run} and {@code for-each-repo}, are not here.
   */
  private static final Set<String> OWN_STEPS =
      Arguments.set(
          "add am bundle checkout cherry-pick clone commit describe diff fetch gc maintenance merge"
              + " pull push rebase receive-pack remote repack reset revert stash status"
              + " submodule--helper switch upload-pack worktree");

  private GitSteps() {}

  /** Returns whether an exec is such a step. The caller is looked at only if git is being run. */
  public static boolean isInner(Exec exec) {
    if (!isGit(exec.realPath()) || !isGit(exec.callerProgram().get())) {
      return false;
    }
    List<String> outer = subcommand(exec.callerArgv().get());
    List<String> inner = subcommand(exec.argv());
    return !outer.isEmpty()
        && OWN_STEPS.contains(outer.get(0))
        && !(outer.get(0).equals("submodule--helper") && outer.contains("foreach"))
        && (inner.isEmpty() || !inner.get(0).equals("push") || outer.get(0).equals("push"));
  }

  private static boolean isGit(String path) {
    String name = PathText.name(path);
    return name.equals("git") || (name.startsWith("git-") && path.contains("/git-core/"));
  }

  /** Returns git's arguments from the subcommand on, or none for another program. */
  static List<String> subcommand(List<String> argv) {
    for (CommandReading call : CommandReading.readings(argv)) {
      if (call.name().equals("git")) {
        return Arguments.from(call.args(), Arguments.subcommand("git", call.args()));
      }
    }
    return List.of();
  }
}
