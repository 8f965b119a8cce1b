package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Protection;
import dev.fence.Sandbox;
import dev.fence.Session;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A session's command line, run as a library that starts processes would run it. */
@EnabledOnOs(OS.LINUX)
final class CommandLineTest extends Conformance {
  private Session open(Sandbox.Builder builder) {
    return closeLater(builder.build()).openSession();
  }

  private Process spawn(ProcessBuilder builder) throws IOException {
    Process process = builder.redirectErrorStream(true).start();
    closeLater(process::destroyForcibly);
    return process;
  }

  private Process spawn(Session session, Command command) throws IOException {
    return spawn(session.wrap(new ProcessBuilder(command.argv())));
  }

  private static void ends(Process process, int code, String output) throws Exception {
    assertThat(process.waitFor()).isEqualTo(code);
    assertThat(process.getInputStream().readAllBytes()).asString().contains(output);
  }

  @Test
  void runsInsideWithTheCallersStreamsDirectoryAndFilteredEnvironment() throws Exception {
    List<Violation> seen = new CopyOnWriteArrayList<>();
    Session session = open(sandbox().denyEnv("TOKEN").onViolation(seen::add));
    succeeds(session.run(sh("echo shared > $TMPDIR/note")));
    String script =
        "read a; echo $a $1 $PLAIN ${TOKEN-none} $(pwd) $(cat $TMPDIR/note); touch f; exit 7";
    ProcessBuilder builder =
        new ProcessBuilder(sh(script, "two  words").argv()).directory(outside.toFile());
    builder.environment().put("PLAIN", "plain");
    builder.environment().put("TOKEN", "secret");

    Process process = spawn(session.wrap(builder));
    Processes.type(process, "typed\n");

    ends(process, 7, "typed two words plain none " + outside + " shared\n");
    assertThat(outside).isEmptyDirectory();
    eventually("it is reported", () -> !seen.isEmpty());
    session.grant(sandbox().allowWrite(outside).toPolicy());
    Process again = spawn(builder);
    Processes.proceed(again);
    ends(again, 7, "shared");
    assertThat(outside.resolve("f")).exists();
  }

  @Test
  void signalsReachTheCommand() throws Exception {
    Process process =
        spawn(
            open(sandbox()),
            sh(
                "trap 'echo one' USR1; trap 'exit 9' TERM; echo ready; while :; do sleep 9 & wait; done"));
    Processes.readLine(process);

    TestHost.run("sh", "-c", "kill -USR1 " + process.pid());
    assertThat(Processes.readLine(process)).isEqualTo("one");
    process.toHandle().destroy();

    assertThat(process.waitFor()).isEqualTo(9);
  }

  @Test
  void killingItKillsTheTreeButItsEndSparesTheJobs() throws Exception {
    Session session = open(sandbox());
    String mark = Processes.newMark();
    assertThat(spawn(session, sh("sleep $1 &", mark)).waitFor()).isZero();
    Process process = spawn(session, sh("sleep $1 & sleep $1", mark));
    Processes.awaitSleepers(mark, 3);

    process.destroyForcibly();

    Processes.awaitSleepers(mark, 1);
  }

  @Test
  void failuresToStartEndAsInAShell() throws Exception {
    Session session = open(sandbox().denyCommand("uname"));

    ends(spawn(session, Command.of("no-such-program")), 127, "not found");
    ends(spawn(session, Command.of("uname")), 126, "denyCommand(uname)");
  }

  @Test
  void limitsOnOutputAndTimeHold() throws Exception {
    // The pipe may close before the kill arrives, and cat then ends by itself.
    Command flood = sh("echo first; cat /dev/zero; sleep 600");
    ends(spawn(open(sandbox().limitOutput(1000)), flood), 137, "first");
    ends(spawn(open(sandbox().timeout(Duration.ofMillis(100))), sh("sleep 600")), 143, "");
  }

  @Test
  void afterCloseItRunsNothing() throws Exception {
    Session session = open(writable());
    List<String> argv = session.commandLine(List.of("touch", work + "/file"));

    session.close();

    ends(spawn(new ProcessBuilder(argv)), 125, "closed");
    assertThat(work).isEmptyDirectory();
    assertThatThrownBy(() -> session.commandLine(argv)).hasMessageContaining("closed");
  }

  @Test
  void noConfinedCommandCanUseOrReplaceIt() throws Exception {
    List<String> argv = open(writable()).commandLine(List.of("touch", work + "/file"));
    Path copy = outside.resolve("copy");
    TestHost.run("sh", "-c", "cat $0 > $1 && chmod +x $1", argv.get(0), copy.toString());
    List<String> copied = new ArrayList<>(argv);
    copied.set(0, copy.toString());

    for (Sandbox.Builder other :
        List.of(sandbox().allowAllUnixSockets(), sandbox().waive(Protection.UNIX_SOCKETS))) {
      fails(other.run(sh("exec \"$@\"", argv.toArray())));
      fails(other.run(Command.of(copied)));
      fails(other.run(sh("echo x > $1", argv.get(0))));
    }

    assertThat(work).isEmptyDirectory();
    TestHost.run(Command.of(argv));
    assertThat(work.resolve("file")).exists();
  }
}
