package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class QuietReadsIT extends EndToEnd {
  @Test
  void aFailedRunSaysHowToSeeRefusedReadsAndThatAdviceWorks() throws Exception {
    write(project.resolve("secret"), "hidden");

    assertThat(fence("--deny-read", "secret", "cat", "secret").exits(1).err())
        .contains("-m shows refused reads")
        .doesNotContain("denyRead(");
    assertThat(fence("--deny-read", "secret", "-m", "cat", "secret").exits(1).err())
        .contains("denyRead(")
        .doesNotContain("-m shows");
    assertThat(fence("--deny-read", "secret", "--quiet-reads", "cat", "secret").exits(1).err())
        .contains("--report-reads");
    assertThat(fence("--deny-read", "secret", "true").exits(0).err()).isEmpty();
  }
}
