package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FailOnViolationIT extends EndToEnd {
  private static final String FLAG = "--fail-on-violation";

  @Test
  void aRefusalThatTheCommandShrugsOffFailsTheRun() throws Exception {
    write(project.resolve("secret"), "hidden");

    assertThat(fence(FLAG, "sh", "-c", "touch made; true").exits(126).err())
        .contains("made", "--allow-write", FLAG);
    assertThat(
            fence(FLAG, "--deny-read", "secret", "sh", "-c", "cat secret; true").exits(126).err())
        .contains("denyRead(");
    fence(FLAG, "sh", "-c", "touch made; exit 3").exits(3);
    assertThat(fence(FLAG, "--allow-write", ".", "touch", "made").exits(0).err()).isEmpty();
  }
}
