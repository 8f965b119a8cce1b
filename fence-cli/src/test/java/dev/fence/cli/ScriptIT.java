package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The script at the top of the repository, in a checkout whose Maven only copies the real jar. */
class ScriptIT extends EndToEnd {
  private Path checkout;

  @BeforeEach
  void makeCheckout() throws Exception {
    checkout = root.resolve("check out");
    Path jar = Path.of(System.getProperty("fence.jar"));
    write(checkout.resolve("fence-cli/src/main/Source.java"), "");
    write(checkout.resolve("scripts/setup"), "#!/bin/sh\n");
    write(
        root.resolve("bin/mvn"),
        """
        #!/bin/sh
        echo noise; cat; echo build >> ../builds
        ! grep -q broken fence-cli/src/main/Source.java && sleep 1 && cp '%s' fence-cli/target
        """
            .formatted(jar));
    Path script = checkout.resolve("fence");
    Files.copy(jar.resolveSibling("../../fence"), script, StandardCopyOption.COPY_ATTRIBUTES);
    Files.createSymbolicLink(root.resolve("bin/fence"), script);
    shell("chmod +x ../bin/mvn ../check*/scripts/setup").exits(0);
  }

  private Outcome run(String script) throws Exception {
    ProcessBuilder builder = inProject(List.of("/bin/sh", "-c", script));
    builder.environment().put("PATH", root.resolve("bin") + ":" + System.getenv("PATH"));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return finish(builder, "");
  }

  @Test
  void firstUsesShareOneBuildAndAChangedSourceBringsAnother() throws Exception {
    Outcome first = run("echo a | fence -- cat & echo a | fence -- cat; wait").exits(0);
    assertThat(first.out()).isEqualTo("a\na\n");
    assertThat(first.err()).containsOnlyOnce("noise");
    assertThat(checkout.resolve("fence-cli/target/launch/classes.jsa")).isNotEmptyFile();
    assertThat(Files.readAllLines(checkout.resolve("fence-cli/target/launch/classes.txt")))
        .as("the archived classes, which make the first connection quick")
        .contains("dev/fence/net/http/HttpProxyHandler");
    assertThat(run("fence -- pwd")).isEqualTo(new Outcome(0, project + "\n", ""));
    assertThat(root.resolve("builds")).hasContent("build");

    write(checkout.resolve("fence-cli/src/main/Source.java"), "broken");
    Outcome broken = run("fence -- echo ran").exits(125);
    assertThat(broken.out()).isEmpty();
    assertThat(broken.err()).contains("the build failed");
  }
}
