package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Sandbox;
import dev.fence.Session;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class PrivateHomeTest extends Conformance {
  private final Path own = root.resolve("own");

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "on macOS the protections hold in a private home")
  void itIsKeptAndItsSettingsStayWritable() {
    for (int run = 0; run < 2; run++) {
      succeeds(
          writable()
              .privateHome(own)
              .run(sh("mkdir -p ~/.codex && echo x >>~/.codex/config.toml")));
    }
    assertThat(own.resolve(".codex/config.toml")).hasContent("x\nx");
  }

  @Test
  void theRealHomeIsHiddenUnlessGranted() {
    Path real = file(newFolderIn(System.getenv("HOME")).resolve("diary"), "text");
    fails(writable().privateHome(own).run("cat", real.toString()));
    assertThat(succeeds(writable().privateHome(own).allowRead(real).run("cat", real.toString())))
        .isEqualTo("text");
  }

  @Test
  void aGrantToASessionLeavesItInPlace() {
    Path real = file(newFolderIn(System.getenv("HOME")).resolve("diary"), "text");
    Session session = closeLater(closeLater(writable().privateHome(own).build()).openSession());
    session.grant(Sandbox.builder().allowWrite(outside).toPolicy());
    assertThatThrownBy(() -> session.grant(Sandbox.builder().privateHome(outside).toPolicy()))
        .hasMessageContaining("fixed when a session opens");
    fails(session.run("cat", real.toString()));
    assertThat(succeeds(session.run("printenv", "HOME")).strip()).isEqualTo(own.toString());
  }

  @Test
  void aProjectInsideItStaysProtected() {
    file(work.resolve(".git/hooks/pre-commit"), "original");
    Acts change = Acts.of("write('.git/hooks/pre-commit')");
    change.refusedIn(writable().privateHome(root));
    change.allowedIn(writable().privateHome(root).allowProtected("git-hooks"));
  }
}
