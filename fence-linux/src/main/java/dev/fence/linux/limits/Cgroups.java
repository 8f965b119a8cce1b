package dev.fence.linux.limits;

import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.limits.KernelLimits;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Mount;
import dev.fence.linux.kernel.Proc;
import dev.fence.rules.Limits;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The cgroups of one command, for those of its limits for which this JVM may make one. */
final class Cgroups implements KernelLimits, AutoCloseable {

  private static final Pattern LIMIT_FILE = Pattern.compile(".*\\.(max|high)|cpuset\\.(cpus|mems)");

  /** Such as nothing, {@code max}, {@code max 100000} or {@code sev max}, on each line. */
  private static final Pattern NO_LIMIT = Pattern.compile("(?:(?:max(?: \\d+)?|\\w+ max)?\n)*+");

  private record Group(String folder, boolean v2) {}

  private final Map<Controller, Group> groups = new EnumMap<>(Controller.class);
  private final Set<String> made = new LinkedHashSet<>();

  Cgroups(Limits limits) {
    String name = "fence-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    for (Controller controller : Controller.setIn(limits)) {
      Group parent = parentFor(controller);
      if (parent == null) {
        continue;
      }
      // A process is in one cgroup of version 2, whatever the controller.
      String folder =
          groups.values().stream()
              .filter(group -> parent.v2 && group.v2)
              .map(Group::folder)
              .findAny()
              .orElse(PathText.child(parent.folder, name));
      if (made.contains(folder) || PathText.toPath(folder).toFile().mkdir()) {
        made.add(folder);
        if (controller.apply(folder, parent.v2, limits)) {
          groups.put(controller, new Group(folder, parent.v2));
        }
      }
    }
  }

  private static @Nullable Group parentFor(Controller controller) {
    List<Mount> mounts = Mount.of("self");
    for (String line : Fs.read("/proc/self/cgroup").split("\n", -1)) {
      String[] fields = line.split(":", 3);
      boolean v2 = fields.length == 3 && fields[1].isEmpty();
      if (!v2 && (fields.length < 3 || !names(fields[1], controller))) {
        continue;
      }
      for (Mount mount : mounts) {
        boolean fits =
            v2
                ? mount.type().equals("cgroup2")
                : mount.type().equals("cgroup") && names(mount.options(), controller);
        if (fits && PathText.isWithin(fields[2], mount.root())) {
          String own = mount.fromFileSystem(fields[2]);
          String parent = v2 ? unifiedParent(own, controller) : own;
          return parent == null ? null : new Group(parent, v2);
        }
      }
    }
    return null;
  }

  /**
   * In version 2 a cgroup with processes, as ours is, can pass on no controller. A sibling will do,
   * unless the command would escape something there: a limit, or the service that it belongs to.
   */
  static @Nullable String unifiedParent(String own, Controller controller) {
    boolean bound = own.endsWith(".service") || hasLimit(own);
    for (String folder : bound ? List.of(own) : List.of(own, PathText.parent(own))) {
      if ((controller == Controller.CPUACCT
              || names(Fs.read(folder + "/cgroup.subtree_control"), controller))
          && Files.isWritable(PathText.toPath(folder + "/cgroup.procs"))) {
        return folder;
      }
    }
    return null;
  }

  /** What cannot be listed or read counts as limited. */
  private static boolean hasLimit(String cgroup) {
    List<String> files = Fs.list(cgroup, Integer.MAX_VALUE);
    return files == null
        || files.stream()
            .filter(LIMIT_FILE.asMatchPredicate())
            .map(file -> cgroup + "/" + file)
            .anyMatch(
                file ->
                    !Files.isReadable(PathText.toPath(file))
                        || !NO_LIMIT.matcher(Fs.read(file)).matches());
  }

  private static boolean names(String list, Controller controller) {
    return List.of(list.split("[, \n]", -1)).contains(controller.kernelName());
  }

  @Override
  public boolean holds(Protection limit) {
    return groups.keySet().stream().anyMatch(controller -> controller.protection == limit);
  }

  List<String> folders() {
    return groups.values().stream().map(Group::folder).distinct().toList();
  }

  @Override
  public @Nullable Limit reached() {
    Group memory = groups.get(Controller.MEMORY);
    if (memory != null
        && Proc.number(
                Fs.read(memory.folder + (memory.v2 ? "/memory.events" : "/memory.oom_control")),
                "oom_kill ")
            > 0) {
      return Limit.MEMORY;
    }
    Group pids = groups.get(Controller.PIDS);
    return pids != null && Proc.number(Fs.read(pids.folder + "/pids.events"), "max ") > 0
        ? Limit.PROCESSES
        : null;
  }

  @Override
  public long peakMemory() {
    Group memory = groups.get(Controller.MEMORY);
    return memory == null
        ? 0
        : Proc.number(
            Fs.read(memory.folder + (memory.v2 ? "/memory.peak" : "/memory.max_usage_in_bytes")),
            "");
  }

  @Override
  public Duration cpuTime() {
    Group counter = groups.get(Controller.CPUACCT);
    if (counter == null) {
      return Duration.ZERO;
    }
    return Duration.ofNanos(
        counter.v2
            ? Proc.number(Fs.read(counter.folder + "/cpu.stat"), "usage_usec ") * 1000
            : Proc.number(Fs.read(counter.folder + "/cpuacct.usage"), ""));
  }

  @Override
  public void close() {
    made.forEach(folder -> Fs.removeFolder(Fs.AT_FDCWD, folder));
  }
}
