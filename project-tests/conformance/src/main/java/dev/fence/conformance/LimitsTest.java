package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Enforcement;
import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Limits on the whole tree. Every hog here would stop by itself long before it harmed the host. */
@EnabledOnOs(OS.LINUX)
final class LimitsTest extends Conformance {
  private static final long MEGABYTE = 1 << 20;

  /** Runs a hog while a command of another sandbox waits, which must come to no harm. */
  private Result besideANeighbour(Sandbox.Builder builder, Command hog) throws IOException {
    SandboxedProcess neighbour = start(sandbox(), sh("read go; /bin/true"));

    Result result = builder.run(hog.timeout(PATIENCE));

    Processes.proceed(neighbour);
    succeeds(neighbour.result());
    return result;
  }

  @Test
  void forkStormIsHeldOrStopped() throws Exception {
    String storm =
        """
        import os, time
        made = 0
        try:
            while made < 60:
                if os.fork() == 0: time.sleep(600)
                made += 1
            time.sleep(float(os.environ['LINGER']))
        except BlockingIOError: pass
        print(made)
        """;

    Result result =
        besideANeighbour(sandbox().limitProcesses(12), python(storm).environment("LINGER", "600"));

    if (result.limit().isPresent()) {
      assertThat(result.limit()).contains(Limit.PROCESSES);
    } else {
      assertThat(Integer.parseInt(succeeds(result))).isBetween(8, 11);
    }
    Command brief = python(storm).environment("LINGER", "0");
    assertThat(succeeds(sandbox().limitProcesses(100).run(brief))).isEqualTo("60");
  }

  @Test
  void processesThatHaveEndedDoNotCount() {
    succeeds(sandbox().limitProcesses(4).run(sh("for i in $(seq 30); do /bin/true || exit; done")));
  }

  @Test
  void memoryIsCountedOverAllProcesses() throws Exception {
    String hog =
        """
        import os, sys, time
        for i in range(int(sys.argv[1]) - 1):
            if os.fork() == 0: break
        held = b'x' * (40 << 20)
        time.sleep(float(sys.argv[2]))
        """;
    Sandbox.Builder builder = sandbox().limitMemory(100 * MEGABYTE);

    Result result = besideANeighbour(builder, python(hog, 5, 600));

    assertThat(fails(result).limit()).contains(Limit.MEMORY);
    assertThat(result.peakMemory()).isGreaterThan(80 * MEGABYTE);
    succeeds(builder.run(python(hog, 1, 0.2)));
  }

  @Test
  void jvmAndNodeStartUnderAFairMemoryLimit() {
    Sandbox sandbox = closeLater(sandbox().limitMemory(256 * MEGABYTE).build());

    succeeds(sandbox.run(System.getProperty("java.home") + "/bin/java", "-version"));
    assertThat(succeeds(sandbox.run("node", "-p", "6 * 7"))).isEqualTo("42");
  }

  @Test
  void shellStartsJobsWhileOthersEnd() {
    Command jobs = sh("for i in $(seq 200); do true & done; wait");

    assertThat(succeeds(sandbox().limitProcesses(500).run(jobs))).isEmpty();
  }

  @Test
  void jvmSizesItsHeapForTheLimit() {
    Result result = sandbox().limitMemory(256 * MEGABYTE).run(java(HeapSize.class));

    assertThat(Long.parseLong(succeeds(result))).isLessThan(200 * MEGABYTE);
  }

  static final class HeapSize {
    private HeapSize() {}

    public static void main(String[] args) {
      System.out.println(Runtime.getRuntime().maxMemory());
    }
  }

  @Test
  void memoryFilesCountOnceWhetherMappedOrNot() {
    String hog =
        """
        import mmap, os, sys, time
        fd, size = os.memfd_create('hog'), int(sys.argv[1])
        for i in range(size): os.write(fd, bytes(1 << 20))
        if size < 60:
            pages = mmap.mmap(fd, size << 20)
            for at in range(0, size << 20, 4096): pages[at] = 1
        time.sleep(0.1 if size < 60 else 600)
        """;
    Sandbox sandbox = closeLater(sandbox().limitMemory(60 * MEGABYTE).timeout(PATIENCE).build());

    assertThat(sandbox.run(python(hog, 150)).limit()).contains(Limit.MEMORY);
    succeeds(sandbox.run(python(hog, 35)));
  }

  @Test
  void cpuTimeIsCountedOverAllProcessesReapedOrNot() {
    String relay =
        """
        import os, signal, sys, time
        signal.signal(signal.SIGCHLD, getattr(signal, sys.argv[1]))
        for i in range(100):
            if os.fork() == 0:
                while time.process_time() < 0.1: pass
                os._exit(0)
            try: os.wait()
            except ChildProcessError: pass
        """;
    Sandbox sandbox = closeLater(sandbox().limitCpuTime(Duration.ofMillis(300)).build());

    for (String disposition : List.of("SIG_DFL", "SIG_IGN")) {
      Result result = fails(sandbox.run(python(relay, disposition)));
      assertThat(result.limit()).contains(Limit.CPU_TIME);
      assertThat(result.cpuTime()).isGreaterThan(Duration.ofMillis(300));
    }
    succeeds(sandbox.run("sleep", "0.4"));
    assertThat(sandbox.enforcement().level(Protection.CPU_TIME_LIMIT))
        .isEqualTo(Enforcement.Level.SUPERVISED);
  }

  /** Only the passes on bubblewrap are known to be allowed a {@code /proc} of their own. */
  @Test
  void measuredLimitsHoldWhereProcHidesTheLauncher() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(HiddenLauncher.class);
    String hide =
        "mount -t proc -o hidepid=ptraceable proc /proc; mount -t tmpfs none /sys/fs/cgroup;"
            + " setpriv --bounding-set=-all --inh-caps=-all \"$@\"";
    if (TestHost.usesBubblewrap()) {
      jvm.command().addAll(0, List.of("unshare", "-Urpmf", "sh", "-ec", hide, "sh"));
    }

    assertThat(TestHost.run(jvm)).isEqualTo("MEMORY\nPROCESSES\nCPU_TIME");
  }

  static final class HiddenLauncher {
    private HiddenLauncher() {}

    public static void main(String[] args) {
      print(Sandbox.builder().limitMemory(30 * MEGABYTE), "held = b'x' * (60 << 20)");
      print(Sandbox.builder().limitProcesses(3), "for i in range(3): os.fork()");
      print(Sandbox.builder().limitCpuTime(Duration.ofMillis(50)), "while True: pass");
    }

    private static void print(Sandbox.Builder builder, String hog) {
      Command command = python("import os, time\ntry:\n  " + hog + "\nfinally: time.sleep(600)");
      Result result = builder.backend("landlock").timeout(PATIENCE).run(command);
      System.out.println(result.limit().orElseThrow());
    }
  }

  @Test
  void spinnersAreHeldToTheirShare() throws Exception {
    String spin =
        """
        import os, time
        child = os.fork()
        while time.process_time() < 0.2: pass
        if child: os.wait()
        """;

    Result result = besideANeighbour(sandbox().limitCpus(0.25), python(spin));

    succeeds(result);
    assertThat(result.cpuTime()).isBetween(Duration.ofMillis(350), result.wallTime().dividedBy(2));
  }

  @Test
  void fileStopsGrowingAtItsLimit() throws IOException {
    Sandbox sandbox = closeLater(writable().limitFileSize(MEGABYTE).build());

    Result result = sandbox.run(sh("ulimit -f unlimited; exec head -c 3000000 /dev/zero > large"));

    assertThat(fails(result).limit()).contains(Limit.FILE_SIZE);
    assertThat(work.resolve("large")).hasSize(MEGABYTE);
    succeeds(sandbox.run(sh("head -c 1000000 /dev/zero > small")));
  }

  @Test
  void endlessWriterIsStopped() throws Exception {
    Result result = besideANeighbour(sandbox().limitOutput(MEGABYTE), sh("yes >&2 & yes"));

    assertThat(fails(result).limit()).contains(Limit.OUTPUT);
    assertThat(result.stdoutBytes().length + result.stderrBytes().length).isEqualTo(MEGABYTE);
    assertThat(succeeds(sandbox().limitOutput(3).run("echo", "ok"))).isEqualTo("ok");
  }

  @Test
  void floodOfOutputAndProcessesCostsTheJvmNeitherHeapNorThreads() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(SmallHeap.class);
    jvm.command().add(1, "-Xmx32m");

    assertThat(Integer.parseInt(TestHost.run(jvm))).as("most threads at once").isLessThan(30);
  }

  static final class SmallHeap {
    private SmallHeap() {}

    public static void main(String[] args) {
      Command flood = sh("for i in $(seq 50); do head -c 4000000 /dev/zero & done; wait");
      assertThat(Sandbox.builder().run(flood.captureLimit(1 << 20)).stdoutTruncated()).isTrue();
      System.out.println(ManagementFactory.getThreadMXBean().getPeakThreadCount());
    }
  }

  @Test
  void kernelLevelMeansACgroupAndNoneIsLeftBehind() throws Exception {
    Sandbox sandbox =
        closeLater(sandbox().limitMemory(256 * MEGABYTE).limitProcesses(50).limitCpus(1).build());
    SandboxedProcess process = sandbox.start(sh("read go"));
    List<String> made =
        new ArrayList<>(Files.readAllLines(Path.of("/proc/" + process.pid() + "/cgroup")));
    made.removeAll(Files.readAllLines(Path.of("/proc/self/cgroup")));

    process.destroyForcibly().waitFor();

    assertThat(sandbox.enforcement().level(Protection.MEMORY_LIMIT))
        .isEqualTo(made.isEmpty() ? Enforcement.Level.SUPERVISED : Enforcement.Level.KERNEL);
    for (String line : made) {
      String cgroup = line.split(":", 3)[2];
      assertThat(
              TestHost.shell(
                  Path.of("/sys/fs/cgroup"),
                  "ls -d .%s *%s 2>/dev/null || true".formatted(cgroup, cgroup)))
          .isEmpty();
    }
  }
}
