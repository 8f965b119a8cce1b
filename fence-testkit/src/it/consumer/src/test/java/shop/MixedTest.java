package shop;

import static dev.fence.testkit.ResultAssert.assertThat;

import dev.fence.Sandbox;
import dev.fence.testkit.FenceExtension;
import dev.fence.testkit.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

class MixedTest {
  @Test
  @Sandboxed
  void exits() {
    System.out.println("last words");
    System.exit(3);
  }

  @Test
  @ExtendWith(FenceExtension.class)
  void spawns(Sandbox sandbox) {
    assertThat(sandbox.run("touch", "outside.txt")).failed().wasDeniedWrite(Path.of("outside.txt"));
  }
}
