package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import dev.fence.Session;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Rules that are added to an open session. */
final class GrantTest extends Conformance {
  private Session open(Sandbox.Builder builder) {
    return closeLater(builder.build()).openSession();
  }

  private static Policy rules(UnaryOperator<Sandbox.Builder> rules) {
    return rules.apply(Sandbox.builder()).toPolicy();
  }

  @Test
  void suggestedPolicyLetsTheRetrySucceedInThatSessionOnly() {
    Sandbox sandbox = closeLater(sandbox().build());
    Session session = sandbox.openSession();
    Command write = sh("echo new > file");
    succeeds(session.run(sh("echo kept > $TMPDIR/note")));

    session.grant(fails(session.run(write)).suggestedPolicy());

    succeeds(session.run(write));
    assertThat(succeeds(session.run(sh("cat $TMPDIR/note")))).isEqualTo("kept");
    assertThat(session.checkWrite(work.resolve("file")).allowed()).isTrue();
    assertThat(session.policy()).isNotEqualTo(sandbox.policy());
    fails(sandbox.run(write));
    fails(sandbox.openSession().run(write));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void jobsAndTempFilesStayInReachThroughSeveralFileGrants() throws Exception {
    Session session = open(sandbox());
    String mark = Processes.newMark();
    Path inHostTemp = newFolderIn("/tmp");
    String jobs = "";
    for (Path folder : new Path[] {work, outside, inHostTemp}) {
      jobs += " " + succeeds(session.run(sh("sleep $1 & echo $! | tee -a /tmp/$1", mark)));
      session.grant(rules(added -> added.allowWrite(folder)));
      assertThat(succeeds(session.run(sh("touch $1/file; id -u", folder))))
          .isEqualTo(TestHost.run("id", "-u"));
      assertThat(folder.resolve("file")).exists();
    }
    Processes.awaitSleepers(mark, 3);

    assertThat(succeeds(session.run(sh("kill $(cat /tmp/$1) && echo $(cat /tmp/$1)", mark))))
        .isEqualTo(jobs.strip());

    Processes.awaitSleepers(mark, 0);
    fails(session.run(sh("touch $1/file", root)));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void hostsAndCommandsApplyToARunningCommand() throws Exception {
    Servers.Web web = closeLater(new Servers.Web());
    Session session = open(sandbox());
    String probe =
        "curl -sf http://site.test/ || printf shut; uname > /dev/null && echo ' ran' || echo ' no'";
    SandboxedProcess process = session.start(sh(probe + "; read go; " + probe));
    assertThat(Processes.readLine(process)).isEqualTo("shut ran");

    session.grant(rules(added -> added.mapHost("site.test", web.address()).denyCommand("uname")));
    Processes.proceed(process);

    assertThat(Processes.readLine(process)).isEqualTo("hello no");
    assertThat(succeeds(session.run("curl", "-sf", "http://site.test/"))).isEqualTo("hello");
  }

  @Test
  void grantLiftsNoDeny() throws IOException {
    Path secret = file(outside.resolve("inner/secret"), "secret");
    Path link = Files.createSymbolicLink(work.resolve("link"), secret);
    folder(work.resolve(".git/hooks"));
    Session session =
        open(writable().denyRead(outside).denyCommand("uname").denyDomain("denied.test"));

    session.grant(
        rules(
            added ->
                added
                    .allowRead(secret, link)
                    .allowWrite(outside.resolve("inner"))
                    .allowCommand("uname")
                    .allowDomain("denied.test")
                    .allowProtected("git-hooks")));

    fails(session.run(sh("cat $1", secret)));
    fails(session.run(sh("touch .git/hooks/pre-commit")));
    reported(session.run("uname"), Violation.Kind.COMMAND, "uname");
    assertThat(session.checkHost("denied.test").allowed()).isFalse();
    assertThat(session.policy().warnings()).filteredOn(w -> w.contains("lift a deny")).hasSize(4);
  }

  @Test
  void laterGrantDoesNotFollowASymlinkPutInPlaceOfAnEarlierOne() throws IOException {
    Session session = open(sandbox().allowWrite("build"));
    Files.createSymbolicLink(work.resolve("build"), outside);

    session.grant(rules(added -> added.allowDomain("site.test")));

    fails(session.run(sh("touch $1/file", outside)));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void secretStaysAPlaceholderAfterAGrant() {
    Session session = open(sandbox().secret("KEY", () -> "the-real-value", "api.test"));
    String placeholder = succeeds(session.run(sh("echo $KEY")));

    session.grant(rules(added -> added.allowWrite(work)));

    assertThat(succeeds(session.run(sh("echo $KEY"))))
        .isEqualTo(placeholder)
        .isNotEmpty()
        .doesNotContain("the-real-value");
  }

  @Test
  void whatIsFixedAtTheOpeningIsRefused() {
    Session session = open(sandbox());
    Policy added = rules(more -> more.allowWrite(work).limitMemory(1L << 30));

    assertThatThrownBy(() -> session.grant(added)).hasMessageContaining("limits.memory");

    Result result = session.run(sh("touch file"));
    fails(result);
    assertThat(session.policy()).isEqualTo(Policy.defaults());
  }
}
