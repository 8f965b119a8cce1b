package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Rules match names as the disk does: in any case where it ignores case, and nowhere else. */
@EnabledOnOs(OS.LINUX)
final class LetterCaseTest extends Conformance {
  private static final Acts IN_OTHER_CASE =
      Acts.of(
          "read('.ENV')",
          "read('Secret/KEY')",
          "read('sub/server.PEM')",
          "write('.Git/Hooks/x')",
          "write('sub/.GIT/CONFIG')",
          "write('.BashRC')",
          "write('KEPT')");

  private static void fill(Path folder) {
    for (String name : new String[] {".ENV", "Secret/KEY", "sub/server.PEM", "KEPT"}) {
      file(folder.resolve(name), "text");
    }
    folder(folder.resolve(".Git/Hooks"));
    folder(folder.resolve("sub/.GIT"));
  }

  private static Sandbox.Builder in(Path folder) {
    return Sandbox.builder().workingDirectory(folder);
  }

  private static Sandbox.Builder guarding(Path folder) {
    return in(folder).allowWrite(".").denyRead(".env", "secret", "**/*.pem").denyWrite("kept");
  }

  /** Runs where its argument is a folder that ignores case. */
  public static void main(String[] arguments) {
    Path disk = Path.of(arguments[0]);
    Acts reads = Acts.of("read('.env')", "read('.Env')", "read('SECRET/key')");
    for (String backend : new String[] {"bubblewrap", "landlock"}) {
      IN_OTHER_CASE.refusedIn(guarding(disk).backend(backend));
      reads.refusedIn(in(disk).denyRead(".env", "secret").quietReads().backend(backend));
      reads.allowedIn(in(disk).backend(backend));
      Acts.of("write('Sub/Other')", "read('SUB/other')").allowedIn(guarding(disk).backend(backend));
    }
    try (Sandbox sandbox = guarding(disk).build()) {
      assertThat(sandbox.checkRead(disk.resolve(".eNv")).allowed()).isFalse();
    }
    System.out.println("held");
  }

  @Test
  void otherSpellingsAreOtherNamesOnADiskThatKeepsCase() {
    fill(work);

    IN_OTHER_CASE.allowedIn(guarding(work));
  }

  /** Only root outside a container may mount, so that pass tries both backends. */
  @Test
  void otherSpellingsAreRefusedOnADiskThatIgnoresCase() throws Exception {
    fill(outside);
    List<String> argv =
        new ArrayList<>(python(Resources.text("any_case_disk.py"), outside, work).argv());
    argv.addAll(TestHost.jvm(LetterCaseTest.class, work).command());

    String outcome = TestHost.run(new ProcessBuilder(argv));

    boolean mayMount = TestHost.isRoot() && !TestHost.isLikeDocker();
    assertThat(outcome).endsWith(mayMount ? "held" : "refused");
  }
}
