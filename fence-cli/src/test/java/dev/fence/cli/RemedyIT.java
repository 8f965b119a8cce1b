package dev.fence.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A user pastes the printed flags into a shell, and runs the command again. */
@EnabledOnOs(OS.LINUX)
final class RemedyIT extends EndToEnd {
  @Test
  void thePrintedFlagsMakeTheJobPass() throws Exception {
    Files.createDirectories(root.resolve("it's [a] {b,c} $(x) *"));
    write(root.resolve("data/old"), "");
    write(
        project.resolve("job"),
        """
        status=0
        step() { sh -c "$1" || status=1; }
        step 'mkdir -p build/classes && echo > build/classes/a'
        step 'cd ../it* && echo > a.tmp && mv a.tmp a'
        step 'echo > ../data/new && rm ../data/old'
        step 'echo > ~/.history'
        step 'mkdir -p ~/.cache/tool/v1 && echo > ~/.cache/tool/v1/index'
        step 'python3 -c "import os; os.openpty()"'
        exit $status
        """);

    String advice = fence("sh", "job").exits(1).err();
    String flags =
        Pattern.compile("(?m)^fence: .*; add (--.*)")
            .matcher(advice)
            .results()
            .map(remedy -> remedy.group(1))
            .collect(joining(" "));

    shell("\"$@\" " + flags + " -- sh job").exits(0);
  }

  @Test
  void theProxyTellsItsClientTheFlag() throws Exception {
    Outcome refused =
        fence("--allow-domain", "first.test", "--", "curl", "-sS", "http://second.test/");

    assertThat(refused.exits(0).out()).contains("add --allow-domain second.test");
  }

  @Test
  void noFlagIsPrintedForWhatTheHostRunsOrTrusts() throws Exception {
    write(home.resolve(".ssh/authorized_keys"), "");
    write(project.resolve(".git/hooks/pre-commit"), "");
    String job = "for f in ~/.ssh/authorized_keys ~/.bashrc .git/hooks/pre-commit; do tee $f; done";

    assertThat(fence("--allow-write", ".", "-c", job).exits(1).err().lines())
        .filteredOn(line -> line.startsWith("fence: "))
        .hasSize(3)
        .allSatisfy(line -> assertThat(line).contains("outside").doesNotContain("allow"));
  }
}
