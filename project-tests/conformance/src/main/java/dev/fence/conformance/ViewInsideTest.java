package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What ordinary programs expect to find, and that finding it opens nothing of the host's. */
@EnabledOnOs(OS.LINUX)
final class ViewInsideTest extends Conformance {
  /** Runs a script under the default policy, in a JVM whose environment the test has chosen. */
  static final class Confined {
    private Confined() {}

    public static void main(String[] args) {
      System.out.println(succeeds(Sandbox.builder().run("/bin/sh", "-ec", args[0])));
    }
  }

  @Test
  void theRuntimeFolderIsPrivateUnlessThePolicyOpensTheHosts() {
    Command use =
        sh("cd $XDG_RUNTIME_DIR && echo > made && echo $FENCE_SANDBOX && stat -c %a .")
            .environment("XDG_RUNTIME_DIR", outside.toString());

    assertThat(succeeds(sandbox().run(use))).isEqualTo("1\n700");
    assertThat(outside).isEmptyDirectory();

    succeeds(sandbox().allowWrite(outside).run(use));
    assertThat(outside.resolve("made")).exists();
  }

  @Test
  void aJvmKeepsItsCountersBesideTheHosts() throws Exception {
    Path folder = folder(Path.of("/tmp/hsperfdata_" + root.getFileName()));
    closeLater(() -> TestHost.run("rm", "-rf", folder.toString()));
    Path hosts = file(folder.resolve("1"), "the host's");

    Result result =
        sandbox()
            .run(sh("mkdir -p $1 && echo own > $1/2 && cat $1/2; echo > $1/1; rm $1/1", folder));

    assertThat(result.stdout()).isEqualTo("own\n");
    assertThat(hosts).hasContent("the host's");
    assertThat(folder.resolve("2")).doesNotExist();
  }

  @Test
  void changingAnOwnerFailsAsItDoesOutside() {
    Result result = writable().run(sh("touch a && chown 0:0 a"));

    assertThat(result.stderr()).matches(TestHost.isRoot() ? "" : "(?s).*not permitted.*");
  }

  @Test
  void rootsSshSettingsHaveAnOwnerThatSshAccepts() throws Exception {
    Files.createSymbolicLink(
        folder(outside.resolve(".ssh")).resolve("config"), Path.of("/etc/ssh/ssh_config"));
    String look = "cksum < ~/.ssh/config; stat -Lc %u ~/.ssh/config | grep -cx \"0\\|$(id -u)\"";
    ProcessBuilder jvm = TestHost.jvm(Confined.class, look + "; test ! -w ~/.ssh/config");
    jvm.environment().put("HOME", outside.toString());

    assertThat(TestHost.run(jvm))
        .endsWith(TestHost.run("sh", "-c", "cksum < /etc/ssh/ssh_config") + "\n1");
  }

  /** nss_wrapper stands in for sssd: it too names the user for the host and not inside. */
  @Test
  void aUserWhoIsNotInEtcPasswdKeepsTheirNameWhereThereAreMounts() throws Exception {
    String uid = TestHost.run("id", "-u");
    String gid = TestHost.run("id", "-g");
    ProcessBuilder jvm = TestHost.jvm(Confined.class, "id -un; id -gn");
    jvm.environment().put("LD_PRELOAD", "libnss_wrapper.so");
    jvm.environment()
        .put(
            "NSS_WRAPPER_PASSWD",
            ""
                + file(
                    outside.resolve("passwd"), "remote:x:%s:%s::/:/bin/sh\n".formatted(uid, gid)));
    jvm.environment()
        .put("NSS_WRAPPER_GROUP", "" + file(outside.resolve("group"), "staff2:x:" + gid + ":\n"));

    assertThat(TestHost.run(jvm))
        .endsWith(
            TestHost.usesBubblewrap()
                ? "remote\nstaff2"
                : TestHost.run("sh", "-c", "id -un; id -gn"));
  }
}
