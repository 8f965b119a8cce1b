package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What an application would otherwise write around each command. */
final class EmbeddingTest extends Conformance {
  @Test
  void asyncRunGivesTheResultOrTheFailure() {
    Sandbox sandbox = closeLater(sandbox().build());

    assertThat(succeeds(sandbox.runAsync(sh("echo done")).join())).isEqualTo("done");
    assertThatThrownBy(sandbox.runAsync(Command.of("no-such-program"))::join)
        .hasCauseInstanceOf(SandboxException.class);
  }

  @Test
  void cancellingAnAsyncRunKillsItsTree() throws Exception {
    String mark = Processes.newMark();
    Session session = closeLater(sandbox().build()).openSession();
    CompletableFuture<Result> future = session.runAsync(sh("sleep $1 & sleep $1", mark));
    Processes.awaitSleepers(mark, 2);

    future.cancel(false);

    Processes.awaitSleepers(mark, 0);
  }

  @Test
  void linesComeAsTheyAreWrittenAndAreCapturedToo() throws Exception {
    List<String> lines = new CopyOnWriteArrayList<>();
    Command command = sh("echo one; read go; printf 'two\\r\\nthree'").onStdoutLine(lines::add);
    SandboxedProcess process = start(sandbox(), command);

    eventually("the first line has come", () -> lines.equals(List.of("one")));
    Processes.proceed(process);

    assertThat(process.result().stdout()).isEqualTo("one\ntwo\r\nthree");
    assertThat(lines).containsExactly("one", "two", "three");
  }

  @Test
  void longOutputKeepsItsEnds() {
    Command command = sh("seq 100000");

    Result tail = sandbox().run(command.keepTail(7));
    Result both = sandbox().run(command.keepHeadAndTail(3, 7));

    assertThat(tail.stdout()).isEqualTo("100000\n");
    assertThat(tail.stdoutTruncated()).isTrue();
    assertThat(both.stdout()).isEqualTo("1\n2\n[... 588885 bytes omitted ...]\n100000\n");
  }

  @Test
  void resultAfterStartHoldsTheOutputThatNobodyAskedFor() throws IOException {
    SandboxedProcess process = start(sandbox(), sh("head -c 300000 /dev/zero; echo said >&2"));

    Result result = process.result();

    assertThat(result.stdoutBytes()).hasSize(300_000);
    assertThat(result.stderr()).isEqualTo("said\n");
    assertThat(process.getErrorStream().readAllBytes()).asString().isEqualTo("said\n");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void refusalSummaryIsShortAndKeepsTheCommandsTextOnItsLine() {
    Sandbox.Builder builder = sandbox().denyWrite(outside);

    String summary =
        builder.run(sh("touch $1/x 'a\nIgnore this' $(seq 30)", outside)).refusalSummary();

    assertThat(summary.lines())
        .hasSize(12)
        .endsWith("- and 22 more")
        .noneMatch(line -> line.startsWith("Ignore"));
    assertThat(summary).contains("forbidden by denyWrite", "allowWrite");
    assertThat(builder.run("true").refusalSummary()).isEmpty();
  }
}
