package dev.fence.linux.limits;

import dev.fence.Protection;
import dev.fence.limits.LimitJudge;
import dev.fence.linux.kernel.Fs;
import dev.fence.rules.Limits;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** The cgroup controllers that hold limits, and their files in both versions of the interface. */
enum Controller {
  MEMORY(Protection.MEMORY_LIMIT),
  PIDS(Protection.PROCESS_LIMIT),
  CPU(Protection.CPU_LIMIT),
  /** It only counts. In version 2 every cgroup does that, with no controller. */
  CPUACCT(Protection.CPU_TIME_LIMIT);

  private static final long PERIOD_MICROS = 100_000;

  /** PID_MAX_LIMIT, beyond which pids.max refuses a value. */
  private static final int MOST_TASKS = 4 << 20;

  final Protection protection;

  Controller(Protection protection) {
    this.protection = protection;
  }

  String kernelName() {
    return name().toLowerCase(Locale.ROOT);
  }

  static Set<Controller> setIn(Limits limits) {
    Set<Controller> set = EnumSet.allOf(Controller.class);
    set.removeIf(controller -> !controller.isSet(limits));
    return set;
  }

  boolean isSet(Limits limits) {
    return LimitJudge.setIn(limits).contains(protection);
  }

  /** Sets the limit on a cgroup. Returns whether that worked. */
  boolean apply(String folder, boolean v2, Limits limits) {
    String quota = Long.toString(Math.round(limits.cpus() * PERIOD_MICROS));
    String bytes = Long.toString(limits.memory());
    return switch (this) {
      case MEMORY -> {
        boolean set = Fs.write(folder + (v2 ? "/memory.max" : "/memory.limit_in_bytes"), bytes);
        // Otherwise the excess would go to swap. These files are absent where there is none.
        Fs.write(folder + (v2 ? "/memory.swap.max" : "/memory.swappiness"), "0");
        Fs.write(folder + "/memory.memsw.limit_in_bytes", bytes);
        yield set;
      }
      case PIDS ->
          Fs.write(
              folder + "/pids.max", Integer.toString(Math.min(MOST_TASKS, limits.processes())));
      case CPU ->
          v2
              ? Fs.write(folder + "/cpu.max", quota + " " + PERIOD_MICROS)
              : Fs.write(folder + "/cpu.cfs_period_us", Long.toString(PERIOD_MICROS))
                  && Fs.write(folder + "/cpu.cfs_quota_us", quota);
      case CPUACCT -> true;
    };
  }
}
