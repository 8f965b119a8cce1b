package dev.fence.examples.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class McpHostTest {
  @Test
  void theServerSavesOnlyInItsFolder() throws Exception {
    // Not in /tmp, which a sandbox treats as the command's own.
    Path root = Files.createTempDirectory(Path.of("target").toRealPath(), "mcp");
    Path notes = Files.createDirectory(root.resolve("notes"));
    Path inside = notes.resolve("note");
    Path outside = root.resolve("note");
    Command host = Command.java(McpHost.class, "" + notes, "" + outside, "" + inside);

    Process process = new ProcessBuilder(host.argv()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);

    assertThat(process.waitFor()).as(output).isZero();
    assertThat(output)
        .contains(
            inside + " was saved", outside + " was not saved", "violation: create " + outside);
    assertThat(inside).hasContent("a note");
    assertThat(outside).doesNotExist();
  }
}
