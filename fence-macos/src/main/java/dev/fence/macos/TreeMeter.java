package dev.fence.macos;

import dev.fence.limits.ProcessMeter;
import dev.fence.limits.ProcessUsage;
import dev.fence.macos.kernel.ProcessTable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Finds and measures the processes of some commands: their process groups, every process that was
 * found before, and the descendants of those. Not thread-safe.
 */
final class TreeMeter implements ProcessMeter {
  private final ProcessTable table;
  private final Set<Integer> commands = new LinkedHashSet<>();
  private final Set<Integer> leaders = new LinkedHashSet<>();
  private Map<Integer, ProcessTable.Entry> found = Map.of();
  private long endedTicks;

  TreeMeter(ProcessTable table) {
    this.table = table;
  }

  void add(int command) {
    commands.add(command);
    leaders.add(command);
  }

  /** Takes the launcher's account of a command's own process, which has been reaped. */
  void ended(int command, Duration cpuTime) {
    if (commands.remove(command)) {
      endedTicks += cpuTime.toMillis() * ProcessUsage.TICKS_PER_SECOND / 1000;
    }
  }

  /** Forgets a command's process group, whose id may now be given to a stranger. */
  void jobsEnded(int command) {
    leaders.remove(command);
  }

  @Override
  public Map<Integer, ProcessTable.Entry> processes(int enough) {
    Map<Integer, ProcessTable.Entry> now = new LinkedHashMap<>();
    Set<Integer> seen = new HashSet<>();
    commands.forEach(command -> addTree(command, now, seen, enough));
    found.forEach(
        (pid, before) -> {
          ProcessTable.Entry entry = seen.contains(pid) ? null : table.read(pid);
          if (entry != null && entry.started() == before.started()) {
            addTree(pid, now, seen, enough);
          }
        });
    for (int leader : leaders) {
      table.group(leader).stream().sorted().forEach(pid -> addTree(pid, now, seen, enough));
    }
    found = now;
    return now;
  }

  private void addTree(
      int root, Map<Integer, ProcessTable.Entry> now, Set<Integer> seen, int enough) {
    Deque<Integer> next = new ArrayDeque<>(Set.of(root));
    while (!next.isEmpty() && now.size() <= enough) {
      int pid = next.remove();
      ProcessTable.Entry entry = seen.add(pid) ? table.read(pid) : null;
      if (entry != null) {
        now.put(pid, entry);
        next.addAll(table.children(pid));
      }
    }
  }

  /** Kills the processes of the last listing, some of which the launchers may not find. */
  void killFound() {
    found.forEach(
        (pid, before) -> {
          ProcessTable.Entry entry = table.read(pid);
          if (entry != null && entry.started() == before.started()) {
            table.signal(pid, ProcessTable.Signal.KILL);
          }
        });
  }

  @Override
  public ProcessUsage launcher() {
    return new ProcessTable.Entry(0, false, 0, endedTicks, 0, 0);
  }

  @Override
  public boolean exists(int pid) {
    return table.read(pid) != null;
  }

  @Override
  public long memory(Set<Integer> processes, long exactAbove) {
    return found.values().stream().mapToLong(ProcessTable.Entry::memory).sum();
  }

  @Override
  public void measureFiles(Set<Integer> processes) {}

  @Override
  public long disk() {
    throw new IllegalStateException("disk space cannot be measured on macOS");
  }
}
