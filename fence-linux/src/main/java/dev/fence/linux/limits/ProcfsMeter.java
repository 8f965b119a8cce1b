package dev.fence.linux.limits;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.process.ProcessTree;
import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Measures a process tree through {@code /proc}. */
final class ProcfsMeter implements ProcessMeter {
  private final ProcessTree members;

  ProcfsMeter(ProcessTree members) {
    this.members = members;
  }

  @Override
  public Map<Integer, Proc.Stat> processes() {
    Map<Integer, Proc.Stat> processes = new LinkedHashMap<>();
    for (int pid : members.living()) {
      Proc.Stat stat = Proc.stat(pid);
      if (stat != null) {
        processes.put(pid, stat);
      }
    }
    return processes;
  }

  @Override
  public Proc.@Nullable Stat launcher() {
    return Proc.stat(members.launcher());
  }

  @Override
  public long memory(Set<Integer> processes, List<String> tempFolders, long exactAbove) {
    long files = 0;
    for (String folder : tempFolders) {
      File fileSystem = new File(folder);
      files += fileSystem.getTotalSpace() - fileSystem.getFreeSpace();
    }
    long rough = files + sum(processes, "status", "RssAnon:", "RssShmem:", "VmSwap:");
    return rough <= exactAbove
        ? rough
        : files + sum(processes, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:");
  }

  private static long sum(Set<Integer> processes, String file, String... labels) {
    long kibibytes = 0;
    for (int process : processes) {
      String text = read(process, file, labels[0]);
      for (String label : labels) {
        kibibytes += Proc.number(text, label);
      }
    }
    return kibibytes << 10;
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
