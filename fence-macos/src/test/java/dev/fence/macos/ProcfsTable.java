package dev.fence.macos;

import dev.fence.macos.kernel.ProcessTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A STAND-IN for libproc, which reads Linux's {@code /proc}. */
final class ProcfsTable implements ProcessTable {
  private static final int PARENT = 1;
  private static final int GROUP = 2;

  /** Returns the fields of the status line from the state on, or none. */
  private static String[] stat(long pid) {
    try {
      String line = Files.readString(Path.of("/proc/" + pid + "/stat"));
      return line.substring(line.lastIndexOf(')') + 2).split(" ", -1);
    } catch (IOException ended) {
      return new String[0];
    }
  }

  private static List<Integer> having(int field, int value) {
    return ProcessHandle.allProcesses()
        .map(process -> (int) process.pid())
        .filter(
            pid -> {
              String[] stat = stat(pid);
              return stat.length > 0 && Integer.parseInt(stat[field]) == value;
            })
        .toList();
  }

  @Override
  public List<Integer> children(int parent) {
    return having(PARENT, parent);
  }

  @Override
  public List<Integer> group(int leader) {
    return having(GROUP, leader);
  }

  @Override
  public @Nullable Entry read(int pid) {
    String[] stat = stat(pid);
    if (stat.length == 0 || stat[0].equals("Z")) {
      return null;
    }
    long own = Long.parseLong(stat[11]) + Long.parseLong(stat[12]);
    return new Entry(
        Long.parseLong(stat[19]),
        stat[0].equals("T"),
        Integer.parseInt(stat[17]),
        own + Long.parseLong(stat[13]) + Long.parseLong(stat[14]),
        own,
        Long.parseLong(stat[21]) * 4096);
  }

  @Override
  public void signal(int pid, Signal signal) {
    Tools.output("/bin/sh", "-c", "kill -s " + signal + " " + pid);
  }
}
