package dev.fence.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs from the top of the repository. */
class SnippetsIT {
  private static final Path README = Path.of("README.md");

  @AutoClose private static final SnippetCompiler COMPILER = new SnippetCompiler();

  static List<Snippet> snippets() throws IOException {
    List<Snippet> snippets = new ArrayList<>(Snippet.in(README));
    try (Stream<Path> files = Files.walk(Path.of("docs"))) {
      for (Path page : files.filter(file -> file.toString().endsWith(".md")).sorted().toList()) {
        snippets.addAll(Snippet.in(page));
      }
    }
    return snippets;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("snippets")
  void snippetCompiles(Snippet snippet) throws IOException {
    assertThat(COMPILER.errors(snippet)).isEmpty();
  }

  @Test
  void brokenSnippetIsReportedAtItsLine(@TempDir Path folder) throws IOException {
    Path page = folder.resolve("page.md");
    Files.writeString(page, "Text\n\n```java\nsandbox.close();\nsandbox.vanish();\n```\n");

    assertThat(COMPILER.errors(Snippet.in(page).get(0)))
        .singleElement()
        .asString()
        .contains("page.md:5:", "vanish");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void readmeSnippetPrintsWhatItsCommentsSay(@TempDir Path folder) throws Exception {
    String code = Snippet.in(README).get(0).code();
    Path home = Files.createDirectory(folder.resolve("home")).toRealPath();
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "--enable-native-access=ALL-UNNAMED",
            "-Duser.home=" + folder,
            "-Djava.io.tmpdir=" + folder,
            "-cp",
            "fence-cli/target/fence.jar",
            Files.writeString(folder.resolve("Example.java"), code).toString());
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().put("HOME", home.toString());
    Process java = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      assertThat(java.waitFor(3, TimeUnit.MINUTES)).as("ended in time").isTrue();
    } finally {
      java.destroyForcibly();
    }

    assertThat(Files.readString(err)).isEmpty();
    assertThat(java.exitValue()).isZero();
    assertThat(Files.readString(out))
        .startsWith("hello\ncreate " + home + "/stray (sh) denied by ");
    assertThat(home.resolve("stray")).doesNotExist();
  }
}
