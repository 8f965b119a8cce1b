package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Violation;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What a command gets when the caller says nothing. */
final class DefaultPolicyTest extends Conformance {
  @Test
  void readsEverything() {
    Path note = file(outside.resolve("note"), "hello");

    Result result = sandbox().run(sh("cat \"$1\"", note));

    assertThat(succeeds(result)).isEqualTo("hello");
    quiet(result);
  }

  @Test
  void writesNotEvenItsWorkingDirectory() {
    Path target = work.resolve("new");
    Command write = sh("echo x > new");

    reported(fails(sandbox().run(write)), Violation.Kind.WRITE, target);
    assertThat(target).doesNotExist();

    succeeds(writable().run(write));
    assertThat(target).hasContent("x");
  }
}
