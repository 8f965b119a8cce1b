package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What {@code enforcement()} says, and what happens on a host that cannot hold everything. */
@EnabledOnOs(OS.LINUX)
final class EnforcementTest extends Conformance {
  private static final Protection[] NEED_THE_LISTENER = {
    Protection.PROTECTED_PATHS,
    Protection.COMMANDS,
    Protection.UNIX_SOCKETS,
    Protection.VIOLATION_REPORTS
  };

  private Enforcement enforcement(Sandbox.Builder builder) {
    return closeLater(builder.build()).enforcement();
  }

  @Test
  void defaultPolicyIsHeldWithNothingWaived() throws Exception {
    Enforcement enforcement = enforcement(writable());

    for (Protection protection : Protection.values()) {
      assertThat(enforcement.level(protection))
          .as("%s", protection)
          .isIn(
              protection.name().endsWith("_LIMIT")
                  ? List.of(Enforcement.Level.NOT_REQUESTED)
                  : List.of(Enforcement.Level.KERNEL, Enforcement.Level.SUPERVISED));
    }
    // Landlock covers truncation from ABI 3.
    assertThat(enforcement.level(Protection.FILE_WRITES) == Enforcement.Level.KERNEL)
        .isEqualTo(TestHost.usesBubblewrap() || TestHost.landlockAbi() >= 3);
  }

  @Test
  void rulesBeyondTheKernelAreCalledSupervised() {
    Enforcement enforcement = enforcement(sandbox().allowWrite("*.log").denyRead("**/.env"));

    assertThat(enforcement.level(Protection.FILE_WRITES)).isEqualTo(Enforcement.Level.SUPERVISED);
    assertThat(enforcement.level(Protection.FILE_READS)).isEqualTo(Enforcement.Level.SUPERVISED);
  }

  @Test
  void kernelAloneHoldsTheOuterBoundary() {
    file(outside.resolve("secret/key"), "secret");
    file(outside.resolve("file"), "original");
    Sandbox.Builder builder =
        writable()
            .denyRead("../outside/secret")
            .waive(NEED_THE_LISTENER)
            .waive(Protection.FILE_METADATA, Protection.TEMP_FILES);

    Acts.of(
            "write('../outside/new')",
            "os.truncate('../outside/file', 0)",
            "os.unlink('../outside/file')",
            "read('../outside/secret/key')")
        .refusedIn(builder);

    Acts.of("write('allowed')").allowedIn(builder);
    assertThat(enforcement(builder).level(Protection.COMMANDS)).isEqualTo(Enforcement.Level.WAIVED);
  }

  @Test
  void landlockIsChosenWhereBwrapIsThereButCannotStart() throws Exception {
    // What bwrap says where AppArmor strips the capabilities of a new user namespace.
    script(
        outside.resolve("bwrap"),
        "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    ProcessBuilder jvm = TestHost.jvm(Choosing.class);
    jvm.environment().merge("PATH", outside.toString(), (path, first) -> first + ":" + path);

    assertThat(TestHost.run(jvm)).startsWith("landlock\n").contains("setting up uid map");
  }

  @Test
  void missingBwrapIsAnErrorForWhoAskedForIt() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(Choosing.class);
    jvm.environment().put("PATH", TestHost.staged("bin").toString());
    jvm.command().addAll(0, List.of(TestHost.staged("restrict").toString(), "docker"));

    assertThat(TestHost.run(jvm)).startsWith("landlock\n").contains("does not work", "bwrap");
  }

  static final class Choosing {
    private Choosing() {}

    public static void main(String[] args) {
      System.clearProperty("dev.fence.backend");
      try (Sandbox sandbox = Sandbox.builder().build()) {
        succeeds(sandbox.run("true"));
        System.out.println(sandbox.enforcement().backend());
      }
      System.out.println(refusal(Sandbox.builder().backend("bubblewrap")));
    }
  }

  private static String refusal(Sandbox.Builder builder) {
    SandboxException refusal = catchThrowableOfType(SandboxException.class, builder::build);
    assertThat(refusal).as("the refusal to build").isNotNull();
    assertThat(refusal.reason()).isEqualTo(SandboxException.Reason.UNSUPPORTED);
    return String.valueOf(refusal.getMessage());
  }

  @Test
  void listenerHeldByAnOuterLayerIsFoundBeforeLaunchAndExplained() throws Exception {
    ProcessBuilder jvm =
        TestHost.jvm(Unsupervised.class, TestHost.BACKEND).directory(work.toFile());
    jvm.command().addAll(0, List.of(TestHost.staged("restrict").toString(), "listener"));

    String explanation = TestHost.run(jvm);

    assertThat(explanation).contains("listener");
    if (TestHost.usesBubblewrap()) {
      assertThat(explanation)
          .contains("waive(PROTECTED_PATHS, UNIX_SOCKETS, COMMANDS, VIOLATION_REPORTS)");
      assertThat(work.resolve("allowed")).exists();
    }
  }

  static final class Unsupervised {
    private Unsupervised() {}

    public static void main(String[] args) {
      Sandbox.Builder builder = Sandbox.builder().allowWrite(".");
      System.out.println(refusal(builder));
      builder.waive(NEED_THE_LISTENER);
      if (args[0].equals("bubblewrap")) {
        Acts.of("write('allowed')").allowedIn(builder);
        Acts.of("write('../outside/stray')", "call('unshare', 0x10000000)").refusedIn(builder);
        assertThat(refusal(builder.denyRead("**/.env"))).contains("FILE_READS");
      }
    }
  }
}
