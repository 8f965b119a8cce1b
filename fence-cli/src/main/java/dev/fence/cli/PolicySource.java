package dev.fence.cli;

import dev.fence.Policy;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The policy that flags add to: the files and templates that were named, or else one found. */
final class PolicySource {
  /** The values that a shell offers after {@code -t}. */
  static final class Templates implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Policy.templateNames().iterator();
    }
  }

  @Option(
      names = {"-s", "--settings"},
      paramLabel = "FILE",
      description = "Use this policy file, not the nearest fence.json[c] or your own.")
  @Nullable String settings;

  @Option(
      names = {"-t", "--template"},
      paramLabel = "NAME",
      completionCandidates = Templates.class,
      description = "Use this template, not the nearest fence.json[c] or your own.")
  List<String> templates = new ArrayList<>();

  /** Takes a flag of this class and its value without the parser, or returns false. */
  boolean take(String word, Iterator<String> rest) {
    String[] parts = word.split("=", 2);
    boolean template = parts[0].equals("-t") || parts[0].equals("--template");
    boolean file = settings == null && (parts[0].equals("-s") || parts[0].equals("--settings"));
    if (!(template || file) || (parts.length == 1 && !rest.hasNext())) {
      return false;
    }
    String value = parts.length == 2 ? parts[1] : rest.next();
    if (template) {
      templates.add(value);
    } else {
      settings = value;
    }
    return !value.startsWith("-");
  }

  boolean isNamed() {
    return settings != null || !templates.isEmpty();
  }

  /** Returns the flags that name the same policy in any folder. */
  List<String> asArguments() {
    List<String> words = new ArrayList<>();
    for (String template : templates) {
      words.addAll(List.of("--template", template));
    }
    if (settings != null) {
      words.addAll(List.of("--settings", NativeText.path(settings).toUri().getPath()));
    }
    return words;
  }

  Policy load() {
    return load(NativeText.workingDirectory());
  }

  /** Loads it for commands that run in this folder. */
  Policy load(Path directory) {
    Sandbox.Builder joined = Sandbox.builder();
    for (String template : templates) {
      joined.policy(Policy.template(template));
    }
    if (settings != null) {
      joined.policy(Policy.load(NativeText.path(settings)));
    } else if (templates.isEmpty()) {
      Optional<Path> found = projectFile(directory);
      if (found.isPresent()) {
        Console.note("using " + NativeText.shown(found.get()));
      } else {
        found = Policy.userFile();
      }
      if (found.isPresent()) {
        joined.policy(Policy.load(found.get()));
      }
    }
    for (String warning : joined.toPolicy().warnings()) {
      Console.note("warning: " + warning);
    }
    return joined.toPolicy();
  }

  private static Optional<Path> projectFile(Path directory) {
    for (Path folder = directory; folder != null; folder = folder.getParent()) {
      for (String name : List.of("fence.jsonc", "fence.json")) {
        Path file = folder.resolve(name);
        // A dangling link must be an error, not a quiet step to some other policy.
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
          refuseIfPlanted(folder, file);
          return Optional.of(file);
        }
      }
    }
    return Optional.empty();
  }

  /** Anyone can leave a fence.json in /tmp, above every folder that is made there. */
  private static void refuseIfPlanted(Path folder, Path file) {
    String problem;
    try {
      String owner = Files.getOwner(file, LinkOption.NOFOLLOW_LINKS).getName();
      if (!Files.getPosixFilePermissions(folder).contains(PosixFilePermission.OTHERS_WRITE)
          || List.of("root", System.getProperty("user.name")).contains(owner)
          || owner.equals(Files.getOwner(folder).getName())) {
        return;
      }
      problem = "it belongs to " + owner + " and lies in a folder that everyone can write";
    } catch (IOException e) {
      problem = "its owner is unknown (" + e + ")";
    }
    throw Exit.invalid(
        "policy file", NativeText.shown(file), problem + "; name a policy with -s or -t");
  }
}
