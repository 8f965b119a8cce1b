package shop;

import static dev.fence.testkit.ResultAssert.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence.Command;
import dev.fence.JvmPool;
import dev.fence.Sandbox;
import dev.fence.testkit.FenceExtension;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** It stays in the build's JVM, and starts others on the class path that the build tool made. */
@ExtendWith(FenceExtension.class)
class ToolTest {
  static final class Shout implements UnaryOperator<String> {
    public static void main(String[] args) {
      System.out.println(new Shout().apply(args[0]));
    }

    @Override
    public String apply(String text) {
      return text + "!";
    }
  }

  @Test
  void startsJvms(Sandbox sandbox) {
    assertThat(sandbox.run(Command.java(Shout.class, "hey"))).hasStdoutContaining("hey!");
    try (JvmPool pool = sandbox.jvmPool(1)) {
      assertEquals("ho!", pool.call(Shout.class, "ho", String.class));
    }
  }
}
