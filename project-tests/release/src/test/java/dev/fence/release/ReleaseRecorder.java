package dev.fence.release;

import dev.fence.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** Records this build as a release, for {@code scripts/record-release}. */
final class ReleaseRecorder {
  /** No program can list these names, so each release starts from a copy of the last one's. */
  private static final List<String> EDITED_LISTS =
      List.of("subcommands.txt", "junit-keys.txt", "sandbox-runtime-keys.txt");

  private ReleaseRecorder() {}

  /** Takes the commit, and a policy file that uses every key. */
  public static void main(String[] args) throws IOException {
    List<Release> earlier = Release.all();
    Release release = new Release(args[0]);
    String policy = Policy.load(Path.of(args[1])).toJson();
    String report = ReportedRun.report();
    List<String> flags = Flag.current().stream().map(Flag::toString).toList();

    Files.createDirectory(release.folder());
    Files.writeString(release.file("policy.json"), policy);
    Files.writeString(release.file("report.json"), report);
    Files.write(release.file("flags.txt"), flags);
    Files.write(release.file("policy-keys.txt"), PolicySchema.typedKeys());
    Files.write(release.file("templates.txt"), Policy.templateNames());
    Files.write(release.file("report-keys.txt"), JsonLeaves.typedKeys(report));
    for (String list : EDITED_LISTS) {
      Files.copy(earlier.get(earlier.size() - 1).file(list), release.file(list));
    }
    Files.write(Release.COMMITS, List.of(release.commit()), StandardOpenOption.APPEND);
    System.out.printf("Wrote %s. Add the new names to %s.%n", release.folder(), EDITED_LISTS);
  }
}
