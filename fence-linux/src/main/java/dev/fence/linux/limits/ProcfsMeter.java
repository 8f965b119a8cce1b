package dev.fence.linux.limits;

import dev.fence.limits.ProcessMeter;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.process.ProcessTree;
import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures a process tree through {@code /proc}. */
final class ProcfsMeter implements ProcessMeter, AutoCloseable {
  /** Stands for a process that lives, and that {@code /proc} does not show. */
  private static final Proc.Stat HIDDEN = new Proc.Stat('?', 0, 0, 0, 0, 1);

  private final ProcessTree members;
  private final WrittenFiles files;
  private final Map<String, Integer> tempFolders = new ConcurrentHashMap<>();

  ProcfsMeter(ProcessTree members, WrittenFiles files) {
    this.members = members;
    this.files = files;
  }

  /**
   * Adds a private temp folder, whose files are in memory. It is held open, since once the
   * sandbox's mounts are gone its path leads to what they covered.
   *
   * @param root a path by which this JVM reaches the sandbox's root
   */
  void addTempFolder(String root, String folder) {
    int handle = Fs.open(root + folder, Fs.O_PATH);
    Fs.Status onHost = Fs.status(folder);
    if (handle >= 0
        && Fs.isInMemory(Fs.pathOf(handle))
        && (onHost == null || onHost.device() != Fs.status(handle).device())) {
      Sys.close(Objects.requireNonNullElse(tempFolders.put(folder, handle), -1));
      files.leaveOut(Fs.pathOf(handle));
    } else {
      Sys.close(handle);
    }
  }

  @Override
  public void close() {
    tempFolders.values().forEach(Sys::close);
    tempFolders.clear();
  }

  @Override
  public Map<Integer, Proc.Stat> processes(int enough) {
    Map<Integer, Proc.Stat> processes = new LinkedHashMap<>();
    for (int pid : members.living(enough)) {
      Proc.Stat stat = Proc.stat(pid);
      if (stat != null || Proc.exists(pid)) {
        processes.put(pid, stat != null ? stat : HIDDEN);
      }
    }
    if (processes.isEmpty() && members.isHidden()) {
      processes.put(members.launcher(), HIDDEN);
    }
    return processes;
  }

  @Override
  public Proc.@Nullable Stat launcher() {
    return members.launcherStat();
  }

  @Override
  public boolean exists(int pid) {
    return Proc.exists(pid);
  }

  @Override
  public void measureFiles(Set<Integer> processes) {
    files.measure(processes);
  }

  @Override
  public long disk() {
    return files.disk() + inTempFolders();
  }

  private long inTempFolders() {
    long bytes = 0;
    for (int folder : tempFolders.values()) {
      File fileSystem = new File(Fs.pathOf(folder));
      bytes += fileSystem.getTotalSpace() - fileSystem.getFreeSpace();
    }
    return bytes;
  }

  @Override
  public long memory(Set<Integer> processes, long exactAbove) {
    long inFiles = files.memory() + inTempFolders();
    long rough = inFiles + processes.stream().mapToLong(ProcfsMeter::resident).sum();
    return rough <= exactAbove
        ? rough
        : inFiles + processes.stream().mapToLong(process -> share(process, inFiles > 0)).sum();
  }

  private static long resident(int process) {
    return sum(read(process, "status", "RssAnon:"), "RssAnon:", "RssShmem:", "VmSwap:");
  }

  /** Returns a process's share of its pages, without those that count as files already. */
  private long share(int process, boolean mayMapFiles) {
    String rollup = read(process, "smaps_rollup", "Pss_Anon:");
    if (rollup.isEmpty()) {
      return resident(process); // An undumpable process shows only that.
    }
    long shared = sum(rollup, "Pss_Shmem:");
    if (shared > 0 && mayMapFiles) {
      Set<Long> counted = files.inodesInMemory();
      List<Mapping> mappings = Mapping.shared(process, "smaps");
      // A mapping that went before it was listed would otherwise count as a file and as pages.
      shared = Math.min(shared, sum(read(process, "smaps_rollup", "Pss_Anon:"), "Pss_Shmem:"));
      for (Mapping mapping : mappings) {
        if (counted.contains(mapping.inode())
            || tempFolders.keySet().stream().anyMatch(t -> mapping.path().startsWith(t + "/"))) {
          shared -= mapping.bytes();
        }
      }
    }
    return sum(rollup, "Pss_Anon:", "SwapPss:") + Math.max(0, shared);
  }

  private static long sum(String text, String... labels) {
    return Stream.of(labels).mapToLong(label -> Proc.number(text, label)).sum() << 10;
  }

  /** A process whose first thread has ended shows its memory only through another. */
  private static String read(int process, String file, String label) {
    String text = Fs.read("/proc/" + process + "/" + file);
    if (text.contains(label)) {
      return text;
    }
    return Fs.list("/proc/" + process + "/task").stream()
        .map(task -> Fs.read("/proc/" + process + "/task/" + task + "/" + file))
        .filter(other -> other.contains(label))
        .findFirst()
        .orElse("");
  }
}
