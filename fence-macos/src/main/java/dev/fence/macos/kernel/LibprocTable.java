package dev.fence.macos.kernel;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.platform.mac.SystemB;
import com.sun.jna.platform.unix.LibCAPI.size_t;
import dev.fence.limits.ProcessUsage;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The processes of a Mac, through libproc. The constants are from xnu's bsd/sys headers. */
public final class LibprocTable implements ProcessTable {
  private static final int PROC_PGRP_ONLY = 2;
  private static final int PROC_PPID_ONLY = 6;
  private static final int SSTOP = 4;
  private static final int ESRCH = 3;
  private static final int SIGKILL = 9;
  private static final int SIGSTOP = 17;
  private static final int SIGCONT = 19;

  private final SystemB system = SystemB.INSTANCE;
  private final long machUnitsPerTick = timerFrequency() / ProcessUsage.TICKS_PER_SECOND;

  /** CPU times count in units of this timer. Under Rosetta, mach_timebase_info misstates them. */
  private long timerFrequency() {
    try (Memory value = new Memory(Long.BYTES)) {
      value.clear();
      size_t.ByReference size = new size_t.ByReference(Long.BYTES);
      if (system.sysctlbyname("hw.tbfrequency", value, size, null, size_t.ZERO) != 0) {
        throw failure("sysctl hw.tbfrequency");
      }
      return value.getLong(0);
    }
  }

  @Override
  public List<Integer> children(int parent) {
    return list(PROC_PPID_ONLY, parent);
  }

  @Override
  public List<Integer> group(int leader) {
    return list(PROC_PGRP_ONLY, leader);
  }

  private List<Integer> list(int type, int id) {
    for (int room = 64; ; room *= 8) {
      int[] pids = new int[room];
      // Both a failure and an empty list give 0.
      Native.setLastError(0);
      int count = system.proc_listpids(type, id, pids, room * Integer.BYTES) / Integer.BYTES;
      if (count <= 0 && Native.getLastError() != 0) {
        throw failure("proc_listpids");
      }
      if (count < room) {
        return Arrays.stream(pids, 0, count).boxed().toList();
      }
    }
  }

  @Override
  public @Nullable Entry read(int pid) {
    SystemB.ProcTaskAllInfo info = new SystemB.ProcTaskAllInfo();
    SystemB.RUsageInfoV2 usage = new SystemB.RUsageInfoV2();
    if (system.proc_pidinfo(pid, SystemB.PROC_PIDTASKALLINFO, 0, info, info.size()) <= 0
        || system.proc_pid_rusage(pid, SystemB.RUSAGE_INFO_V2, usage) != 0) {
      if (Native.getLastError() == ESRCH) {
        return null;
      }
      throw failure("reading process " + pid);
    }
    long own = usage.ri_user_time + usage.ri_system_time;
    long reaped = usage.ri_child_user_time + usage.ri_child_system_time;
    return new Entry(
        info.pbsd.pbi_start_tvsec * 1_000_000 + info.pbsd.pbi_start_tvusec,
        info.pbsd.pbi_status == SSTOP,
        info.ptinfo.pti_threadnum,
        (own + reaped) / machUnitsPerTick,
        own / machUnitsPerTick,
        usage.ri_phys_footprint);
  }

  @Override
  public void signal(int pid, Signal signal) {
    int number =
        switch (signal) {
          case STOP -> SIGSTOP;
          case CONT -> SIGCONT;
          case KILL -> SIGKILL;
        };
    // SystemB has no kill. A process that has ended needs no signal, so the result is ignored.
    NativeLibrary.getInstance("System").getFunction("kill").invokeInt(new Object[] {pid, number});
  }

  private static IllegalStateException failure(String what) {
    return new IllegalStateException(what + " failed with errno " + Native.getLastError());
  }
}
