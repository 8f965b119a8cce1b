package dev.fence.linux.limits;

import dev.fence.Limit;
import dev.fence.linux.kernel.Proc;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A command whose measurements a test sets. */
final class FakeCommand implements ProcessMeter, KernelLimits {
  final Set<Controller> heldByKernel = EnumSet.noneOf(Controller.class);
  @Nullable Limit reachedInKernel;
  long kernelPeak;
  long memory;
  long disk;
  Duration kernelCpuTime = Duration.ZERO;
  Proc.@Nullable Stat launcher;
  int listings;
  final Map<Integer, Proc.Stat> processes = new LinkedHashMap<>();

  /** Replaces the processes by one for each count of threads, with ids from 10. */
  void runs(int... threads) {
    processes.clear();
    for (int count : threads) {
      processes.put(10 + processes.size(), new Proc.Stat('R', 1, 1, 0, 0, count));
    }
  }

  @Override
  public Map<Integer, Proc.Stat> processes(int enough) {
    listings++;
    return processes;
  }

  @Override
  public Proc.@Nullable Stat launcher() {
    return launcher;
  }

  @Override
  public long memory(Set<Integer> processes, long exactAbove) {
    return memory;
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
  public boolean holds(Controller controller) {
    return heldByKernel.contains(controller);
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
