package dev.fence;

import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Finds the file that a command names, as a shell would. */
final class Programs {
  private static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

  private Programs() {}

  /** Returns its absolute path, passing over those that the policy hides if there is another. */
  static String find(
      String name,
      String directory,
      @Nullable String searchPath,
      FileRules files,
      UnaryOperator<String> reach) {
    if (name.length() > 4095) {
      throw Text.invalid("program", name, "a path has at most 4095 bytes");
    }
    List<String> candidates = new ArrayList<>();
    String search = searchPath == null ? DEFAULT_PATH : searchPath;
    for (String folder : name.contains("/") ? new String[] {""} : search.split(":", -1)) {
      String path = folder.isEmpty() ? name : folder + "/" + name;
      candidates.add(path.startsWith("/") ? path : PathText.child(directory, path));
    }
    String hidden = null;
    String notExecutable = null;
    for (String candidate : candidates) {
      Path file = PathText.toPath(reach.apply(candidate));
      if (!Files.exists(file)) {
        continue;
      }
      if (!Files.isRegularFile(file) || !Files.isExecutable(file)) {
        notExecutable = Files.isDirectory(file) && !name.contains("/") ? notExecutable : candidate;
      } else if (files.checkRead(RealPath.onHost("/", candidate)).allowed()) {
        return candidate;
      } else if (hidden == null) {
        hidden = candidate;
      }
    }
    if (hidden != null) {
      return hidden;
    }
    if (notExecutable != null) {
      throw new SandboxException(
          SandboxException.Reason.PROGRAM_NOT_EXECUTABLE,
          Text.quoted(notExecutable)
              + " is not an executable file. Run chmod +x on it, or name its interpreter first.");
    }
    throw new SandboxException(
        SandboxException.Reason.PROGRAM_NOT_FOUND,
        "Program " + Text.quoted(name) + " not found. " + advice(name, directory, search));
  }

  private static String advice(String name, String directory, String search) {
    if (name.chars().anyMatch(Character::isWhitespace)) {
      return "A command is a list of words: pass each as its own argument, or use Command.shell("
          + Text.quoted(name)
          + ").";
    }
    if (name.contains("/")) {
      return "Check the path; a relative one starts in " + Text.printable(directory) + ".";
    }
    return "Install it, or give its path. PATH is " + Text.printable(search);
  }
}
