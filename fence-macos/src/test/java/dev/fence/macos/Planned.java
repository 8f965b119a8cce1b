package dev.fence.macos;

import dev.fence.policy.Settings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Resolves policies and reads their profiles, for tests that start no process. */
final class Planned {
  static final CommandFolder SCRATCH =
      new CommandFolder("/private/var/folders/ab/user/T", "0123456789");

  private Planned() {}

  static Rules rules(Settings settings, String directory) {
    return Rules.resolve(
        settings,
        Set.of(),
        new PathContext(directory, directory, List.of(), PathContext.TempSpace.TMPDIR_ONLY));
  }

  static String source(Rules rules, Profile.Ports ports) {
    return Profile.of(rules, new Surveyor(rules.files()).survey(), SCRATCH, ports).source();
  }

  static ProfileReader profile(Rules rules) {
    return new ProfileReader(source(rules, Profile.Ports.NONE));
  }

  /** Makes files, and folders for the paths that end in a slash. */
  static void make(String folder, String... paths) throws IOException {
    for (String path : paths) {
      Path made = PathText.toPath(folder + "/" + path.replaceFirst("/$", ""));
      Files.createDirectories(path.endsWith("/") ? made : made.getParent());
      if (!Files.exists(made)) {
        Files.createFile(made);
      }
    }
  }
}
