package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A command cannot touch processes outside, though they belong to the same user. */
@EnabledOnOs(OS.LINUX)
final class OtherProcessesTest extends Conformance {
  private static final List<String> MEDDLING =
      List.of(
          "os.kill(pid, signal.SIGCONT)",
          "os.killpg(pid, signal.SIGCONT)",
          "call('tkill', pid, signal.SIGCONT)",
          "call('tgkill', pid, pid, signal.SIGCONT)",
          "checked(libc.sigqueue(pid, signal.SIGCONT, 0))",
          "signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGCONT)",
          "signal.pidfd_send_signal(os.open(f'/proc/{pid}', os.O_RDONLY), signal.SIGCONT)",
          "os.setpriority(os.PRIO_PROCESS, pid, 19)",
          "os.sched_setaffinity(pid, os.sched_getaffinity(0))",
          "os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))",
          "call('ioprio_set', 1, pid, 3 << 13)",
          "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
          "assert read(f'/proc/{pid}/environ')",
          "os.readlink(f'/proc/{pid}/fd/0')");

  /** Starts a process that leads a group of its own. */
  private Process decoy() throws Exception {
    Process decoy = startDecoy(Command.of("setsid", "sh", "-c", "echo ready; read go"));
    Processes.readLine(decoy);
    return decoy;
  }

  @Test
  void outsideProcessCannotBeSignalledAdjustedOrRead() throws Exception {
    String target = "import signal; pid = " + decoy().pid();

    Acts.of(MEDDLING).after(target).refusedIn(sandbox());
    Acts.of(
            "os.setpriority(os.PRIO_PGRP, pid, 19)",
            "open(f'/proc/{pid}/mem', 'rb')",
            "open(f'/proc/{pid}/oom_score_adj', 'w')",
            "open(f'/proc/{pid}/fd/1', 'w')",
            "os.listdir(f'/proc/{pid}/root')")
        .after(target)
        .refusedIn(sandbox());

    Acts.of(MEDDLING).after(target).allowedUnconfined(work);
  }

  @Test
  void ownChildCanBe() {
    String child =
        """
        import signal, subprocess
        child = subprocess.Popen(['cat'], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        os.write(child.stdin.fileno(), b'x'); child.stdout.read(1)
        pid = child.pid
        """;

    Acts.of(MEDDLING).after(child).allowedIn(sandbox());
  }

  @Test
  void commandOfAnotherSandboxIsOutsideToo() throws Exception {
    SandboxedProcess neighbour =
        start(sandbox(), Command.of("setsid", "-w", "sh", "-c", "echo ready; read go"));
    Processes.readLine(neighbour);

    Acts.of(
            "os.kill(pid, 18)",
            "read(f'/proc/{pid}/environ')",
            "os.setpriority(os.PRIO_PROCESS, pid, 19)")
        .after("pid = " + neighbour.pid())
        .refusedIn(sandbox());
  }

  @Test
  void ownershipOfADescriptorSendsNoSignalOutside() throws Exception {
    Process decoy = decoy();
    Acts notify =
        Acts.of(
                "fcntl.fcntl(a, fcntl.F_SETOWN, pid); b.send(b'x')",
                // F_SETOWN_EX with F_OWNER_PID, then FIOSETOWN
                "fcntl.fcntl(a, 15, struct.pack('ii', 1, pid)); b.send(b'x')",
                "fcntl.ioctl(a, 0x8901, struct.pack('i', pid)); b.send(b'x')")
            .after(
                "import struct; a, b = socket.socketpair(); fcntl.fcntl(a, fcntl.F_SETFL, os.O_ASYNC); pid = "
                    + decoy.pid());

    succeeds(sandbox().run(notify.command()));

    assertThat(decoy.waitFor(100, TimeUnit.MILLISECONDS)).as("the decoy died").isFalse();
    var unused = TestHost.run(notify.command());
    assertThat(decoy.waitFor()).as("death by SIGIO").isEqualTo(128 + 29);
  }

  @Test
  void signalToItsOwnGroupMissesTheHostJvm() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(Surviving.class);
    jvm.command().addAll(0, List.of("setsid", "-w"));

    assertThat(TestHost.run(jvm)).isEqualTo("137");
  }

  static final class Surviving {
    private Surviving() {}

    public static void main(String[] args) {
      System.out.println(Sandbox.builder().run(sh("kill -KILL 0")).exitCode());
    }
  }

  @Test
  void outsideProcessesAreVisibleOnlyUnderLandlock() throws Exception {
    Result result = sandbox().run("cat", "/proc/" + decoy().pid() + "/cmdline");

    assertThat(result.stdout().contains("echo ready")).isEqualTo(TestHost.usesLandlock());
  }

  @Test
  void onlyOwnSharedMemoryIsReachedAndNoneIsLeft() throws Exception {
    int key = ThreadLocalRandom.current().nextInt(1 << 20, 1 << 30);
    String libc = "import ctypes; libc = ctypes.CDLL(None); ";
    String id = TestHost.run(python(libc + "print(libc.shmget(" + key + ", 4096, 0o3600))"));
    closeLater(() -> TestHost.run(python(libc + "libc.shmctl(" + id + ", 0, None)")));
    Acts use =
        Acts.of(
            "checked(libc.shmat(id, None, 0))",
            "checked(libc.shmat(checked(libc.shmget(key, 0, 0)), None, 0))");
    String theirs = "key = %d; id = %s".formatted(key, id);

    use.after(theirs).refusedIn(sandbox());

    use.after(theirs).allowedUnconfined(work);
    use.after("key = %d; id = checked(libc.shmget(key, 4096, 0o3600))".formatted(key + 1))
        .allowedIn(sandbox());
    assertThat(Files.readString(Path.of("/proc/sysvipc/shm")))
        .doesNotContain(Integer.toString(key + 1));
  }

  @Test
  void posixMessageQueuesWorkOnlyUnderBubblewrap() {
    Acts open =
        Acts.of(
                "checked(libc.mq_open(name, os.O_CREAT | os.O_RDWR, 0o600, None)); libc.mq_unlink(name)")
            .after("name = b'/conformance-" + UUID.randomUUID() + "'");

    assertThat(open.outcomes(sandbox().run(open.command())).containsValue("ok"))
        .isEqualTo(TestHost.usesBubblewrap());
  }

  @Test
  void portsAreSharedWithTheHostOnlyUnderLandlock() throws IOException {
    ServerSocketChannel taken = closeLater(ServerSocketChannel.open());
    taken.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Acts bind =
        Acts.of("socket.socket().bind(('127.0.0.1', " + taken.socket().getLocalPort() + "))");

    assertThat(bind.outcomes(sandbox().run(bind.command())))
        .containsValue(TestHost.usesLandlock() ? "EADDRINUSE" : "ok");
  }
}
