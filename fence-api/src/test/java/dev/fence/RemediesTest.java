package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Violation.Kind;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class RemediesTest {
  private Path home;
  private Rules rules;

  @BeforeEach
  void makeFolders(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
    Path work = Files.createDirectories(home.resolve("project"));
    Files.createDirectories(home.resolve("other/.git/worktrees/a"));
    rules =
        Rules.resolve(
            Policy.defaults().settings(),
            Set.of(),
            new PathContext("" + work, "" + home, List.of(), PathContext.TempSpace.PRIVATE));
  }

  private String remedy(RemedyStyle style, Kind kind, String operation, String target) {
    return new Remedies(rules, style, null)
        .later(kind, operation, target.replace("~", "" + home), Verdict.notGranted("none", ""))
        .get();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          JAVA       | WRITE  | mkdir   | ~/project/a"b   | add allowWrite("./a\\"b/**")
          FLAGS      | WRITE  | mkdir   | ~/project/it's  | add --allow-write './it'\\''s/**'
          FLAGS      | WRITE  | create  | ~/other/.git/worktrees/a/index.lock | add --allow-write '~/other/.git'
          ANNOTATION | WRITE  | create  | ~/project/a.lock | add @Sandboxed(allowWrite = ".")
          JAVA       | WRITE  | open    | /dev/ptmx       | add allowPty()
          FLAGS      | WRITE  | open    | /dev/ptmx       | add --allow-pty
          ANNOTATION | WRITE  | open    | /dev/ptmx       | add @Sandboxed(allowPty = true)
          FLAGS      | HOST   | connect | a.example:443   | add --allow-domain a.example
          ANNOTATION | PORT   | connect | 127.0.0.1:81    | add @Sandboxed(allowLocalPort = 81)
          FLAGS      | SOCKET | connect | /run/db.sock    | add --allow-unix-socket /run/db.sock
          """)
  void aGrantIsSpeltForItsReader(
      RemedyStyle style, Kind kind, String operation, String target, String expected) {
    assertThat(remedy(style, kind, operation, target)).isEqualTo(expected);
  }

  @Test
  void aSharedFolderIsAdvisedWithItsDenies() {
    assertThat(remedy(RemedyStyle.FLAGS, Kind.WRITE, "mkdir", "~/.m2"))
        .startsWith("add --allow-write '~/.m2/**' --deny-write ")
        .contains("--deny-write '~/.m2/settings.xml'");
  }

  @ParameterizedTest
  @CsvSource({
    "WRITE, ~/.ssh/authorized_keys",
    "WRITE, ~/.bashrc",
    "WRITE, ~/project/.git/hooks/pre-commit",
    "WRITE, /etc/hosts",
    "WRITE, /dev/sda",
    "READ, /etc/shadow",
    "SOCKET, /var/run/docker.sock",
    "PORT, 127.0.0.1:2375",
    "HOST, metadata.google.internal"
  })
  void whatIsNeverSuggestedIsNeverAdvised(Kind kind, String target) {
    for (RemedyStyle style : RemedyStyle.values()) {
      assertThat(remedy(style, kind, "create", target)).startsWith("no grant is ");
    }
  }

  @Test
  void aGrantThatWouldBePrintedWronglyIsLeftOut() {
    assertThat(remedy(RemedyStyle.FLAGS, Kind.WRITE, "mkdir", "~/project/a\nb"))
        .doesNotContain("--allow");
  }
}
