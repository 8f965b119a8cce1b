package dev.fence.linux.kernel;

import com.sun.jna.platform.unix.Resource;
import dev.fence.limits.ProcessUsage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Processes: their constants, and what /proc tells of them. A process that has gone tells nothing.
 */
public final class Proc {
  public static final int SIGKILL = 9;
  public static final int SIGCONT = 18;
  public static final int SIGSTOP = 19;
  public static final int SIGXFSZ = 25;
  public static final Map<String, Integer> SIGNALS =
      Map.ofEntries(
          Map.entry("HUP", 1),
          Map.entry("INT", 2),
          Map.entry("QUIT", 3),
          Map.entry("KILL", SIGKILL),
          Map.entry("USR1", 10),
          Map.entry("USR2", 12),
          Map.entry("TERM", 15),
          Map.entry("CONT", SIGCONT),
          Map.entry("STOP", SIGSTOP),
          Map.entry("WINCH", 28));

  /** Every CLONE_NEW flag that clone takes. */
  public static final int CLONE_NAMESPACES = 0x7e020000;

  public static final int CLONE_NEWTIME = 0x80;
  public static final int PR_SET_DUMPABLE = 4;
  public static final int RLIMIT_FSIZE = Resource.RLIMIT_FSIZE;
  public static final int RLIMIT_NPROC = Resource.RLIMIT_NPROC;
  public static final int RLIMIT_NOFILE = 7;
  public static final int RLIMIT_LOCKS = Resource.RLIMIT_LOCKS;
  public static final int CAP_CHOWN = 0;
  public static final int CAP_DAC_OVERRIDE = 1;
  public static final int CAP_FOWNER = 3;
  public static final int CAP_SETFCAP = 31;

  /** USER_HZ, which is part of the ABI. */
  public static final int TICKS_PER_SECOND = ProcessUsage.TICKS_PER_SECOND;

  /**
   * A few fields of /proc/pid/stat.
   *
   * @param ticks the CPU time of the process and of the children that it has reaped
   * @param ownTicks that of the process alone
   */
  public record Stat(char state, int parent, int group, long ticks, long ownTicks, int threads)
      implements ProcessUsage {
    @Override
    public boolean stopped() {
      return state == 'T';
    }

    @Override
    public boolean hidden() {
      return state == '?';
    }
  }

  private Proc() {}

  /** Returns the status line of a process, or null. */
  public static @Nullable Stat stat(int pid) {
    return parseStat(Fs.read("/proc/" + pid + "/stat"));
  }

  /** Parses a status line. Returns null for an empty one. */
  public static @Nullable Stat parseStat(String line) {
    if (line.isEmpty()) {
      return null;
    }
    // The name before these fields is the command's to choose, brackets and spaces included.
    String[] fields = line.substring(line.lastIndexOf(')') + 2).split(" ", -1);
    long ticks = 0;
    for (int i = 11; i <= 14; i++) {
      ticks += Long.parseLong(fields[i]);
    }
    return new Stat(
        fields[0].charAt(0),
        Integer.parseInt(fields[1]),
        Integer.parseInt(fields[2]),
        ticks,
        Long.parseLong(fields[11]) + Long.parseLong(fields[12]),
        Integer.parseInt(fields[17]));
  }

  /** Returns the first word after a label that starts a line, or the fallback. */
  public static String field(String text, String label, String fallback) {
    int at = text.startsWith(label) ? 0 : text.indexOf("\n" + label) + 1;
    if (!text.startsWith(label, at)) {
      return fallback;
    }
    int end = text.indexOf('\n', at);
    String rest = text.substring(at + label.length(), end < 0 ? text.length() : end).strip();
    return rest.contains(" ") ? rest.substring(0, rest.indexOf(' ')) : rest;
  }

  /** Returns the number after a label that starts a line, or 0. */
  public static long number(String text, String label) {
    return Long.parseLong(field(text, label, "0"));
  }

  /** Returns the id of every process that this JVM can see. */
  public static List<Integer> all() {
    return Fs.list("/proc").stream()
        .filter(name -> Character.isDigit(name.charAt(0)))
        .map(Integer::valueOf)
        .toList();
  }

  /** Returns whether a process of this user exists, even one that /proc hides. */
  public static boolean exists(int pid) {
    return pid > 1 && Sys.call(Syscall.KILL, pid, 0) == 0;
  }

  /**
   * Returns the ids of a process's descendants, each parent before its children.
   *
   * @param known the content of a {@code children} file of that process, which /proc may hide
   * @param enough the number beyond which the search may stop
   */
  public static Set<Integer> descendants(int root, String known, int enough) {
    if (Fs.status("/proc/thread-self/children") == null) {
      return ProcessHandle.of(root).stream()
          .flatMap(ProcessHandle::descendants)
          .map(process -> (int) process.pid())
          .collect(Collectors.toCollection(LinkedHashSet::new));
    }
    Set<Integer> found = new LinkedHashSet<>();
    Deque<Integer> pending = new ArrayDeque<>(List.of(root));
    addChildren(known, found, pending);
    while (!pending.isEmpty() && found.size() <= enough) {
      String tasks = "/proc/" + pending.removeFirst() + "/task/";
      for (String task : Fs.list(tasks)) {
        addChildren(Fs.read(tasks + task + "/children"), found, pending);
      }
    }
    return found;
  }

  private static void addChildren(String children, Set<Integer> found, Deque<Integer> pending) {
    for (String child : children.split(" ", -1)) {
      if (!child.isEmpty() && found.add(Integer.valueOf(child))) {
        pending.add(Integer.valueOf(child));
      }
    }
  }

  /** Signals one process. Ids that would name a group, everyone or init are ignored. */
  public static void signal(int pid, int signal) {
    if (pid > 1) {
      Sys.call(Syscall.KILL, pid, signal);
    }
  }

  /** Signals the group that a process leads, if it leads one. */
  public static void signalGroup(int leader, int signal) {
    if (leader > 1) {
      Sys.call(Syscall.KILL, -leader, signal);
    }
  }

  /** Returns a copy of another process's descriptor, or the negated errno. */
  public static int copyDescriptor(int process, int fd) {
    int handle = (int) Sys.call(Syscall.PIDFD_OPEN, process, 0);
    int copy = handle < 0 ? handle : (int) Sys.call(Syscall.PIDFD_GETFD, handle, fd);
    Sys.close(handle);
    return copy;
  }

  /** Returns this process's hard limit on a resource. */
  public static long hardLimit(int resource) {
    try (Arena arena = Arena.open()) {
      long limits = arena.longs(0, 0);
      Errno.check(Sys.call(Syscall.PRLIMIT64, 0, resource, 0, limits));
      return arena.getLong(limits + 8);
    }
  }
}
