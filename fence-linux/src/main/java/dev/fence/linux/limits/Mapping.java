package dev.fence.linux.limits;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Proc;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file that a process has mapped to share it.
 *
 * @param bytes the process's share of the pages that are in memory
 */
record Mapping(long inode, String path, long bytes) {
  private static final Pattern SHARED =
      Pattern.compile(
          "^[0-9a-f]+-[0-9a-f]+ ...s \\S+ \\S+ (\\d{1,18}) +(.*)$",
          Pattern.MULTILINE | Pattern.UNIX_LINES);

  /** Reads {@code smaps}, or {@code maps}, which is cheaper and gives no sizes. */
  static List<Mapping> shared(int process, String file) {
    String text = Fs.read("/proc/" + process + "/" + file);
    List<Mapping> mappings = new ArrayList<>();
    for (Matcher line = SHARED.matcher(text); line.find(); ) {
      int size = file.equals("smaps") ? text.indexOf("\nPss:", line.end()) + 1 : 0;
      long kibibytes =
          size == 0 ? 0 : Proc.number(text.substring(size, text.indexOf('\n', size)), "Pss:");
      mappings.add(new Mapping(Long.parseLong(line.group(1)), line.group(2), kibibytes << 10));
    }
    return mappings;
  }

  /** Returns the inodes of the removed files that mappings keep in being. */
  static Set<Long> removedInodes(Set<Integer> processes) {
    Set<Long> inodes = new HashSet<>();
    for (int process : processes) {
      shared(process, "maps").stream()
          .filter(mapping -> mapping.path.endsWith(" (deleted)"))
          .forEach(mapping -> inodes.add(mapping.inode));
    }
    return inodes;
  }
}
