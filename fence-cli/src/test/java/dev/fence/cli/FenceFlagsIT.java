package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The flags and variables that scripts written for Fence use. */
class FenceFlagsIT extends EndToEnd {
  @Test
  void configInitWritesAPolicyThatLoadsAndReplacesNoneUnasked() throws Exception {
    Path own = home.resolve(".config/fence/fence.json");
    fence("config", "init", "--scaffold").exits(0);
    assertThat(fence("config", "show").exits(0).err()).contains("template code", own.toString());
    fence("config", "init", "--minimal").exits(125);
    assertThat(own).content().contains("\"denyRead\": []");
    fence("config", "init", "--minimal", "-y").exits(0);
    assertThat(own).hasContent("{}");
    assertThat(fence("config", "init", "--print", "--template", "maven").exits(0).out())
        .isEqualToIgnoringWhitespace("{\"extends\": \"maven\"}");
  }

  @Test
  void theShellIsShUnlessAnotherIsChosen() throws Exception {
    write(home.resolve(".bash_profile"), "echo login");
    assertThat(fence("-c", "echo $0").exits(0).out()).isEqualTo("/bin/sh\n");
    assertThat(shell("SHELL=/bin/bash \"$@\" --shell user --shell-login -c 'echo $0'").out())
        .endsWith("login\n/bin/bash\n");
    assertThat(shell("SHELL=/bin/cat \"$@\" --shell user -c true").exits(125).err())
        .contains("$SHELL");
  }

  @Test
  void aVariableNamesALogFileThatRunsShare() throws Exception {
    Outcome both =
        shell(
            "export FENCE_LOG_FILE=../log; \"$@\" -c 'echo >a'; \"$@\" -c 'echo $FENCE_LOG_FILE; echo >b'");
    assertThat(Path.of(both.out().strip()).normalize()).isEqualTo(root.resolve("log"));
    assertThat(root.resolve("log")).content().contains(project + "/a", project + "/b");
  }

  @Test
  void aPortThatTheHostServesIsNotBound() throws Exception {
    try (ServerSocket daemon = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      String port = "" + daemon.getLocalPort();
      fence("-p", port, "--service-execution-model", "on-host", "true").exits(0);
      fence("--service-execution-model", "elsewhere", "true").exits(125);
    }
  }
}
