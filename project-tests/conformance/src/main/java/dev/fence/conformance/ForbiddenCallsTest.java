package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.Violation;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * System calls that could undo the sandbox. Their arguments here would do nothing if let through.
 */
@EnabledOnOs(OS.LINUX)
final class ForbiddenCallsTest extends Conformance {
  private static final List<String> REFUSED_BY_DOCKER_TOO = List.of("mount", "setns", "unshare");

  @Test
  void areRefusedAndReportedByName() {
    List<String> names =
        List.of(
            "add_key",
            "bpf",
            "delete_module",
            "finit_module",
            "fsopen",
            "keyctl",
            "mount",
            "open_by_handle_at",
            "perf_event_open",
            "pivot_root",
            "ptrace",
            "setns",
            "umount2");
    Acts calls =
        Acts.of(names.stream().map(name -> "call('" + name + "', -1, 0, 0, 0, 0)").toList());

    Result result = calls.refusedIn(sandbox());

    assertThat(calls.outcomes(result).values()).isSubsetOf("EPERM", "ENOSYS");
    assertThat(result.violations())
        .filteredOn(violation -> violation.kind() == Violation.Kind.CALL)
        .extracting(Violation::target)
        .containsAll(
            names.stream()
                .filter(name -> !(TestHost.isLikeDocker() && REFUSED_BY_DOCKER_TOO.contains(name)))
                .toList());
  }

  @Test
  void waysAroundTheFilterAreClosed() {
    Acts.of(
            "call('io_uring_setup', 1, ctypes.create_string_buffer(120))",
            "call('ptrace', 0, 0, 0, 0)",
            "call('chroot', b'/')",
            "socket.socket(socket.AF_PACKET, socket.SOCK_RAW)",
            "socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)",
            "socket.socket(socket.AF_VSOCK)")
        .refusedIn(sandbox());
  }

  @Test
  void foreignAbiIsRefused() {
    // getpid as i386 numbers it: mov eax, 20; int 0x80; ret. An arm64 process cannot switch ABI.
    String probe =
        """
        import ctypes, mmap, os
        if os.uname().machine == 'x86_64':
            code = mmap.mmap(-1, 4096, prot=7)
            code.write(bytes.fromhex('b814000000cd80c3'))
            run = ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
            print('trying', flush=True)
            print('served' if run() == os.getpid() else 'refused')
        else:
            print('trying')
        """;

    assertThat(sandbox().run(python(probe)).stdout()).contains("trying").doesNotContain("served");
  }

  @Test
  void privilegesCannotBeRegainedAndRootKeepsOnlyFileOwnerCapabilities() {
    String status = succeeds(sandbox().run("cat", "/proc/self/status"));

    // CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER
    String kept = "%016x".formatted(TestHost.isRoot() ? 0b1011 : 0);
    assertThat(status).contains("NoNewPrivs:\t1", "CapEff:\t" + kept, "CapPrm:\t" + kept);
  }

  @Test
  void kernelSettingsCannotBeOpenedForWriting() {
    Acts.of(
            "os.open('/proc/sys/kernel/hostname', os.O_WRONLY)",
            "os.open('/proc/sys/vm/swappiness', os.O_WRONLY)")
        .refusedIn(writable());
  }

  @Test
  void namespacesNeedAllowNestedSandboxesWhichNeedsBubblewrap() {
    Acts newUserNamespace = Acts.of("call('unshare', 0x10000000)");

    Result refused = newUserNamespace.refusedIn(sandbox());

    if (!TestHost.isLikeDocker()) {
      reported(refused, Violation.Kind.CALL, "unshare");
    }
    if (TestHost.usesBubblewrap()) {
      newUserNamespace.allowedIn(sandbox().allowNestedSandboxes());
    } else {
      assertThatThrownBy(() -> sandbox().allowNestedSandboxes().run("true"))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("bubblewrap");
    }
  }

  @Test
  void rulesHoldBeneathANestedSandbox() {
    file(outside.resolve("secret/key"), "secret");
    Path kept = file(work.resolve("kept/file"), "original");
    Path env = file(work.resolve("app/.env"), "original");
    Sandbox.Builder builder = writable().denyRead("../outside/secret").denyWrite("kept", "**/.env");
    String nested = "bwrap --unshare-user --dev-bind / / --bind . /mnt --bind ../outside /srv ";
    String inside =
        """
        echo nested > /mnt/allowed
        cat /srv/secret/key
        for file in /mnt/kept/file /mnt/app/.env /srv/stray; do echo changed > $file; done
        """;
    Command command = sh(nested + "sh -c \"$1\"", inside);

    fails(builder.run(command));
    assertThat(work.resolve("allowed")).doesNotExist();

    if (TestHost.usesBubblewrap()) {
      Result result = builder.allowNestedSandboxes().run(command);

      assertThat(work.resolve("allowed")).as(describe(result)).hasContent("nested");
      assertThat(result.stdout()).isEmpty();
      assertThat(kept).hasContent("original");
      assertThat(env).hasContent("original");
      assertThat(outside.resolve("stray")).doesNotExist();
    }
  }
}
