package dev.fence.linux.limits;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import java.io.File;
import java.util.List;
import java.util.Set;

/** Measures, from outside, the memory that a process tree could not give back. */
final class MemoryGauge {
  private MemoryGauge() {}

  /**
   * Returns the bytes in use.
   *
   * @param tempFolders the command's private temp folders, whose files are in memory
   * @param exactAbove the total above which it is worth sharing out the pages that forks share
   */
  static long measure(Set<Integer> processes, List<String> tempFolders, long exactAbove) {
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
