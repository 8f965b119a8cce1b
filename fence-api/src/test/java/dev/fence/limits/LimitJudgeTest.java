package dev.fence.limits;

import static dev.fence.Protection.CPU_LIMIT;
import static dev.fence.Protection.CPU_TIME_LIMIT;
import static dev.fence.Protection.MEMORY_LIMIT;
import static dev.fence.Protection.PROCESS_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.rules.Limits;
import dev.fence.spi.Running;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class LimitJudgeTest {
  private static final Running.Exit KILLED = exit(128 + 9, 0);

  private final FakeCommand command = new FakeCommand();
  private final List<Integer> signalled = new ArrayList<>();
  private long fileSize;
  private long disk;
  private boolean killed;

  @Test
  void memoryMayReachItsLimitButNotPassIt() {
    LimitJudge judge = judge(MEMORY_LIMIT);
    command.memory = 1000;
    assertThat(survivesCheck(judge)).isTrue();
    command.memory = 1001;
    assertThat(survivesCheck(judge)).isFalse();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.MEMORY);
  }

  @Test
  void threadsAndZombiesCountAsProcesses() {
    LimitJudge judge = judge(PROCESS_LIMIT);
    command.runs(2, 1);
    assertThat(survivesCheck(judge)).isTrue();
    command.runs(2, 1, 0);
    assertThat(survivesCheck(judge)).isFalse();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.PROCESSES);
  }

  @Test
  void theFirstLimitIsReported() {
    LimitJudge judge = judge(MEMORY_LIMIT, PROCESS_LIMIT);
    command.memory = 2000;
    judge.check();
    command.runs(9);
    judge.check();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.MEMORY);
  }

  @Test
  void aProcessThatStaysHiddenIsAFailure() {
    LimitJudge judge = judge(MEMORY_LIMIT);
    command.processes.put(10, FakeCommand.HIDDEN);
    assertThat(survivesCheck(judge)).isTrue();
    assertThatThrownBy(() -> IntStream.range(0, 20).forEach(i -> judge.check()))
        .hasMessageContaining("/proc hides");
  }

  @Test
  void cpuTimeOfChildrenThatNobodyReapsCounts() {
    LimitJudge judge = judge(CPU_TIME_LIMIT);
    command.launcher = new FakeCommand.Usage(false, 0, 0, 1);
    for (int child = 1; child <= 3; child++) {
      command.processes.clear();
      command.processes.put(child, new FakeCommand.Usage(false, 80, 80, 1));
      assertThat(survivesCheck(judge)).isEqualTo(child < 3);
    }
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.CPU_TIME);
    assertThat(judge.explain(KILLED).cpuTime()).isEqualTo(Duration.ofMillis(2400));
  }

  @Test
  void cpuTimeOfAReapedChildCountsOnce() {
    LimitJudge judge = judge(CPU_TIME_LIMIT);
    command.launcher = new FakeCommand.Usage(false, 0, 0, 1);
    command.processes.put(10, new FakeCommand.Usage(false, 150, 150, 1));
    judge.check();
    command.processes.clear();
    command.launcher = new FakeCommand.Usage(false, 250, 100, 1);
    assertThat(survivesCheck(judge)).isTrue();
  }

  @Test
  void aCommandThatEndedOverItsDiskLimitFails() {
    disk = 1000;
    LimitJudge judge = judge();
    command.disk = 1000;
    assertThat(survivesCheck(judge)).isTrue();
    command.disk = 1001;
    judge.checkAtEnd();
    assertThat(judge.explain(exit(0, 0)).limit()).isEqualTo(Limit.DISK);
    assertThat(judge.explain(exit(0, 0)).code()).isEqualTo(KILLED.code());
  }

  @Test
  void whatTheKernelHoldsIsNotMeasured() {
    command.heldByKernel.addAll(Set.of(MEMORY_LIMIT, PROCESS_LIMIT, CPU_LIMIT));
    LimitJudge judge = judge(MEMORY_LIMIT, PROCESS_LIMIT, CPU_LIMIT);
    command.memory = 2000;
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(command.listings).isZero();
  }

  @Test
  void aLimitThatTheKernelEnforcedEndsTheWholeCommand() {
    command.heldByKernel.add(MEMORY_LIMIT);
    command.reachedInKernel = Limit.MEMORY;
    assertThat(survivesCheck(judge(MEMORY_LIMIT))).isFalse();
  }

  @Test
  void aLimitThatTheKernelEnforcedAfterTheLastCheckIsReported() {
    command.reachedInKernel = Limit.PROCESSES;
    assertThat(judge(PROCESS_LIMIT).explain(KILLED).limit()).isEqualTo(Limit.PROCESSES);
  }

  @Test
  void onlyTheWantedLimitsAreHeld() {
    command.memory = 2000;
    command.runs(9);
    command.launcher = new FakeCommand.Usage(false, 500, 0, 1);
    assertThat(survivesCheck(judge(CPU_LIMIT))).isTrue();
    signalled.clear();
    assertThat(survivesCheck(judge(MEMORY_LIMIT))).isFalse();
    assertThat(signalled).isEmpty();
  }

  @Test
  void cpuTimeSlowsTheCommandWhileItsLauncherLives() {
    LimitJudge judge = judge(CPU_LIMIT);
    command.runs(1);
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(signalled).isEmpty();
    command.launcher = new FakeCommand.Usage(false, 500, 0, 1);
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(signalled).containsExactly(10);
  }

  @Test
  void sigxfszMeansTheFileSizeLimitOnlyIfThereIsOne() {
    Running.Exit tooLarge = exit(128 + 25, 0);
    assertThat(judge().explain(tooLarge)).isEqualTo(tooLarge);
    fileSize = 1;
    assertThat(judge().explain(tooLarge).limit()).isEqualTo(Limit.FILE_SIZE);
    assertThat(judge().explain(KILLED)).isEqualTo(KILLED);
  }

  @Test
  void thePeakIsTheHighestThatAnyoneSaw() {
    LimitJudge judge = judge(MEMORY_LIMIT);
    command.memory = 500;
    judge.check();
    command.memory = 100;
    judge.check();
    assertThat(judge.explain(exit(0, 400)).peakMemory()).isEqualTo(500);
    assertThat(judge.explain(exit(0, 600)).peakMemory()).isEqualTo(600);
    command.kernelPeak = 700;
    assertThat(judge.explain(exit(0, 600)).peakMemory()).isEqualTo(700);
  }

  /**
   * The limits are 1000 bytes, three processes, one core and 2 s of it, and the clock stands still.
   */
  private LimitJudge judge(Protection... wanted) {
    Set<Protection> set = Set.of(wanted);
    Limits limits =
        new Limits(
            Duration.ZERO,
            set.contains(MEMORY_LIMIT) ? 1000 : 0,
            set.contains(PROCESS_LIMIT) ? 3 : 0,
            set.contains(CPU_LIMIT) ? 1 : 0,
            fileSize,
            0,
            Duration.ofSeconds(set.contains(CPU_TIME_LIMIT) ? 2 : 0),
            disk);
    CpuThrottle throttle = new CpuThrottle(1, () -> 0, (pid, signal) -> signalled.add(pid));
    return new LimitJudge(limits, command, command, throttle, () -> killed = true);
  }

  private boolean survivesCheck(LimitJudge judge) {
    judge.check();
    return !killed;
  }

  private static Running.Exit exit(int code, long peakMemory) {
    return new Running.Exit(code, null, Duration.ofSeconds(1), peakMemory);
  }
}
