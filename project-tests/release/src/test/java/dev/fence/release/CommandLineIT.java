package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A script that calls a released {@code fence} command works with this build. */
class CommandLineIT {
  @ParameterizedTest
  @MethodSource(Release.ALL)
  void everyFlagKeepsItsCommandItsAliasesAndItsValue(Release release) throws IOException {
    List<Flag> today = Flag.current();

    assertThat(release.list("flags.txt").stream().map(Flag::parse))
        .filteredOn(released -> today.stream().noneMatch(flag -> flag.covers(released)))
        .as("flags of %s that are gone or changed", release)
        .isEmpty();
  }

  /** Each line costs a JVM, so one that several releases list runs once. */
  static Set<String> subcommands() throws IOException {
    Set<String> lines = new LinkedHashSet<>();
    for (Release release : Release.all()) {
      lines.addAll(release.list("subcommands.txt"));
    }
    return lines;
  }

  @ParameterizedTest
  @MethodSource("subcommands")
  void everySubcommandRuns(String line, @TempDir Path folder) throws IOException {
    List<String> words = List.of(line.split(" "));
    // Without a policy here, the command would find the developer's own.
    Files.writeString(folder.resolve("fence.json"), "{}");

    ProgramRun run = ProgramRun.fence(folder, words.subList(1, words.size()));

    assertThat(run.exitCode())
        .as("the exit code of \"%s\", which printed:%n%s", line, run.output())
        .isEqualTo(Integer.parseInt(words.get(0)));
  }
}
