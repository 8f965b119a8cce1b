package dev.fence.limits;

import dev.fence.Limit;
import dev.fence.Protection;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A command whose measurements a test sets. */
final class FakeCommand implements ProcessMeter, KernelLimits {
  record Usage(boolean stopped, long ticks, long ownTicks, int threads) implements ProcessUsage {
    @Override
    public boolean hidden() {
      return threads < 0;
    }
  }

  static final Usage HIDDEN = new Usage(false, 0, 0, -1);

  final Set<Protection> heldByKernel = EnumSet.noneOf(Protection.class);
  @Nullable Limit reachedInKernel;
  long kernelPeak;
  long memory;
  long disk;
  Duration kernelCpuTime = Duration.ZERO;
  @Nullable ProcessUsage launcher;
  int listings;
  final Map<Integer, ProcessUsage> processes = new LinkedHashMap<>();

  /** Replaces the processes by one for each count of threads, with ids from 10. */
  void runs(int... threads) {
    processes.clear();
    for (int count : threads) {
      processes.put(10 + processes.size(), new FakeCommand.Usage(false, 0, 0, count));
    }
  }

  @Override
  public Map<Integer, ProcessUsage> processes(int enough) {
    listings++;
    return processes;
  }

  @Override
  public @Nullable ProcessUsage launcher() {
    return launcher;
  }

  @Override
  public long memory(Set<Integer> processes, long exactAbove) {
    return memory;
  }

  @Override
  public boolean exists(int pid) {
    return false;
  }

  @Override
  public void measureFiles(Set<Integer> processes) {}

  @Override
  public long disk() {
    return disk;
  }

  @Override
  public Duration cpuTime() {
    return kernelCpuTime;
  }

  @Override
  public boolean holds(Protection limit) {
    return heldByKernel.contains(limit);
  }

  @Override
  public @Nullable Limit reached() {
    return reachedInKernel;
  }

  @Override
  public long peakMemory() {
    return kernelPeak;
  }
}
