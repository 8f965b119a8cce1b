package dev.fence;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CommandTest {
  @Test
  void changesMakeCopiesAndKeepTheRest() {
    Command plain = Command.of("cat");

    Command changed =
        plain
            .directory(Path.of("d"))
            .environment("A", "1")
            .timeout(Duration.ofSeconds(3))
            .captureLimit(5)
            .environment("B", "2");

    assertThat(changed.parts().directory).isEqualTo(Path.of("d"));
    assertThat(changed.parts().environment).containsOnlyKeys("A", "B");
    assertThat(changed.parts().timeout).hasSeconds(3);
    assertThat(changed.parts().captureLimit).isEqualTo(5);
    assertThat(plain.parts()).usingRecursiveComparison().isEqualTo(Command.of("cat").parts());
  }

  @Test
  void callersArraysAreNotShared() {
    String[] argv = {"cat"};
    byte[] input = {1};
    Command command = Command.of(argv).stdin(input);

    argv[0] = "rm";
    input[0] = 2;

    assertThat(command.argv()).containsExactly("cat");
    assertThat(command.parts().stdin.get()).hasBinaryContent(new byte[] {1});
    assertThat(command.parts().stdin.get()).as("for a second run").hasBinaryContent(new byte[] {1});
  }

  @Test
  void printsOnOneLine() {
    assertThat(Command.shell("a\nb")).hasToString("/bin/sh -c a\\nb");
  }
}
