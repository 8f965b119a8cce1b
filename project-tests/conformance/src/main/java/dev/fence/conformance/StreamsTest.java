package dev.fence.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.SandboxException;
import dev.fence.SandboxedProcess;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Standard input, output and error. */
final class StreamsTest extends Conformance {
  @Test
  void standardInputIsClosedUnlessGiven() {
    assertThat(succeeds(sandbox().run("cat"))).isEmpty();
    assertThat(succeeds(sandbox().run(Command.of("cat").stdin("é")))).isEqualTo("é");
  }

  @Test
  void megabytesOfBinaryPassBothWaysAtOnce() {
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);

    Result result = sandbox().run(Command.of("cat").stdin(new ByteArrayInputStream(bytes)));

    assertThat(Arrays.mismatch(result.stdoutBytes(), bytes)).isEqualTo(-1);
  }

  @Test
  void inputThatIsNeverReadDoesNotHoldTheResultUp() {
    assertThat(succeeds(sandbox().run(sh("echo done").stdin(new byte[1 << 20])))).isEqualTo("done");
  }

  @Test
  void captureIsBoundedAndSaysSo() {
    Result result = sandbox().run(sh("head -c 500000 /dev/zero; echo short >&2").captureLimit(100));

    assertThat(result.exitCode()).isZero();
    assertThat(result.stdoutBytes()).hasSize(100);
    assertThat(result.stdoutTruncated()).isTrue();
    assertThat(result.stderr()).isEqualTo("short\n");
    assertThat(result.stderrTruncated()).isFalse();
  }

  @Test
  void outputIsStreamedWhileTheCommandRuns() throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    SandboxedProcess process =
        start(sandbox(), sh("echo first; read go; echo last >&2").stdout(out).stderr(err));

    eventually("the first line arrives", () -> out.toString(UTF_8).equals("first\n"));
    Processes.proceed(process);

    assertThat(succeeds(process.result())).isEmpty();
    assertThat(err.toString(UTF_8)).isEqualTo("last\n");
  }

  @Test
  void failingOutputStreamEndsTheCommandWithAnError() throws IOException {
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();

    assertThatThrownBy(() -> sandbox().run(Command.of("yes").stdout(closed)))
        .isInstanceOf(SandboxException.class)
        .hasCauseInstanceOf(IOException.class);
  }

  @Test
  void startedProcessTalksThroughItsPipes() throws Exception {
    Process cat = closeLater(sandbox().build()).start(new ProcessBuilder("cat"));

    Processes.type(cat, "ping\n");
    assertThat(Processes.readLine(cat)).isEqualTo("ping");
    assertThatThrownBy(cat::exitValue).isInstanceOf(IllegalThreadStateException.class);
    cat.getOutputStream().close();

    assertThat(cat.onExit().get().exitValue()).isZero();
  }

  @Test
  void processBuilderGivesDirectoryEnvironmentAndRedirects() throws Exception {
    Path log = file(outside.resolve("log"), "before\n");
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", "cat; pwd -P; echo \"$GIVEN ${HOME-removed}\" >&2")
            .directory(outside.toFile())
            .redirectInput(file(outside.resolve("input"), "input\n").toFile())
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .redirectErrorStream(true);
    builder.environment().put("GIVEN", "given");
    builder.environment().remove("HOME");

    assertThat(closeLater(sandbox().build()).start(builder).waitFor()).isZero();

    assertThat(log).hasContent("before\ninput\n" + outside + "\ngiven removed\n");
  }

  @Test
  void streamsOpenByTheirNamesInDev() throws Exception {
    Command named =
        sh("cat /dev/stdin > /dev/stdout; echo err > /dev/stderr; echo | cat /dev/fd/0");

    Result result = sandbox().run(named.stdin("in"));

    assertThat(succeeds(result)).isEqualTo("in");
    assertThat(result.stderr()).isEqualTo("err\n");
    quiet(result);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void outputRedirectedToAFileOpensAsDevStdout() throws Exception {
    Path log = outside.resolve("log");
    ProcessBuilder builder = new ProcessBuilder("sh", "-c", "echo named > /dev/stdout");

    succeeds(closeLater(sandbox().build()).start(builder.redirectOutput(log.toFile())).result());

    assertThat(log).hasContent("named");
  }

  @Test
  void inputRedirectedFromAFileCannotBeReopenedForWriting() throws Exception {
    Path input = file(outside.resolve("input"), "original");
    Acts reopen = Acts.of("write('/dev/stdin')", "write('/proc/self/fd/0')", "os.fchmod(0, 0o777)");
    ProcessBuilder builder =
        new ProcessBuilder(reopen.command().argv()).redirectInput(input.toFile());

    assertThat(closeLater(sandbox().build()).start(builder).waitFor()).isZero();

    assertThat(input).hasContent("original");
    assertThat(Files.isExecutable(input)).isFalse();
  }
}
