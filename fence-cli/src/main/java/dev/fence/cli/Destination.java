package dev.fence.cli;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where a new policy goes. */
final class Destination {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Write the policy to a file, not to standard output.")
  @Nullable String file;

  @Option(names = "--force", description = "Replace that file without asking.")
  boolean force;

  /** Writes a policy to that file, or else to the user's own. */
  void save(String json) {
    String target = file != null ? file : UserFiles.policyToWrite().toString();
    try (OutputFile out = open(target)) {
      out.write(json);
    }
    Console.note("wrote " + Console.printable(target));
  }

  /** Opens the file, asking first if it exists. */
  OutputFile open(String name) {
    if (!force
        && Files.exists(NativeText.path(name), LinkOption.NOFOLLOW_LINKS)
        && !Console.confirm("Replace " + Console.quoted(name) + "?")) {
      throw Exit.usage(
          Console.quoted(name) + " exists and was left as it is. Give --force to replace it.");
    }
    return new OutputFile(name);
  }
}
