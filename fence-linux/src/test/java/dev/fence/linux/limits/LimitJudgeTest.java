package dev.fence.linux.limits;

import static dev.fence.linux.limits.Controller.CPU;
import static dev.fence.linux.limits.Controller.MEMORY;
import static dev.fence.linux.limits.Controller.PIDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Limit;
import dev.fence.linux.kernel.Proc;
import dev.fence.rules.Limits;
import dev.fence.spi.Running;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class LimitJudgeTest {
  private static final Running.Exit KILLED = exit(128 + Proc.SIGKILL, 0);

  private final FakeCommand command = new FakeCommand();
  private final List<Integer> signalled = new ArrayList<>();
  private long fileSize;
  private boolean killed;

  @Test
  void memoryMayReachItsLimitButNotPassIt() {
    LimitJudge judge = judge(MEMORY);
    command.memory = 1000;
    assertThat(survivesCheck(judge)).isTrue();
    command.memory = 1001;
    assertThat(survivesCheck(judge)).isFalse();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.MEMORY);
  }

  @Test
  void threadsAndZombiesCountAsProcesses() {
    LimitJudge judge = judge(PIDS);
    command.runs(2, 1);
    assertThat(survivesCheck(judge)).isTrue();
    command.runs(2, 1, 0);
    assertThat(survivesCheck(judge)).isFalse();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.PROCESSES);
  }

  @Test
  void forksAreAllowedUncountedUntilTheyCouldPassTheLimit() {
    LimitJudge judge = judge(PIDS);
    assertThat(judge.countsForks()).isTrue();
    assertThat(List.of(judge.mayFork(), judge.mayFork())).containsOnly(true);
    assertThat(command.listings).isZero();
    command.runs(1, 1, 1);
    assertThat(judge.mayFork()).isFalse();
    assertThat(killed).isTrue();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.PROCESSES);
  }

  @Test
  void processesThatHaveEndedMakeRoom() {
    LimitJudge judge = judge(PIDS);
    command.runs(1, 1);
    for (int i = 0; i < 10; i++) {
      assertThat(judge.mayFork()).isTrue();
    }
    assertThat(killed).isFalse();
  }

  @Test
  void afterOneLimitNothingForksAndThatLimitIsReported() {
    LimitJudge judge = judge(MEMORY, PIDS);
    command.memory = 2000;
    judge.check(List.of());
    assertThat(judge.mayFork()).isFalse();
    assertThat(judge.explain(KILLED).limit()).isEqualTo(Limit.MEMORY);
  }

  @Test
  void whatTheKernelHoldsIsNotMeasured() {
    command.heldByKernel.addAll(Set.of(MEMORY, PIDS, CPU));
    LimitJudge judge = judge(MEMORY, PIDS, CPU);
    command.memory = 2000;
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(judge.countsForks()).isFalse();
    assertThat(command.listings).isZero();
  }

  @Test
  void aLimitThatTheKernelEnforcedEndsTheWholeCommand() {
    command.heldByKernel.add(MEMORY);
    command.reachedInKernel = Limit.MEMORY;
    assertThat(survivesCheck(judge(MEMORY))).isFalse();
  }

  @Test
  void aLimitThatTheKernelEnforcedAfterTheLastCheckIsReported() {
    command.reachedInKernel = Limit.PROCESSES;
    assertThat(judge(PIDS).explain(KILLED).limit()).isEqualTo(Limit.PROCESSES);
  }

  @Test
  void onlyTheWantedLimitsAreHeld() {
    command.memory = 2000;
    command.runs(9);
    command.launcher = new Proc.Stat('S', 1, 1, 500, 1);
    assertThat(survivesCheck(judge(CPU))).isTrue();
    signalled.clear();
    assertThat(survivesCheck(judge(MEMORY))).isFalse();
    assertThat(signalled).isEmpty();
  }

  @Test
  void cpuTimeSlowsTheCommandWhileItsLauncherLives() {
    LimitJudge judge = judge(CPU);
    command.runs(1);
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(signalled).isEmpty();
    command.launcher = new Proc.Stat('S', 1, 1, 500, 1);
    assertThat(survivesCheck(judge)).isTrue();
    assertThat(signalled).containsExactly(10);
  }

  @Test
  void sigxfszMeansTheFileSizeLimitOnlyIfThereIsOne() {
    Running.Exit tooLarge = exit(128 + Proc.SIGXFSZ, 0);
    assertThat(judge().explain(tooLarge)).isEqualTo(tooLarge);
    fileSize = 1;
    assertThat(judge().explain(tooLarge).limit()).isEqualTo(Limit.FILE_SIZE);
    assertThat(judge().explain(KILLED)).isEqualTo(KILLED);
  }

  @Test
  void thePeakIsTheHighestThatAnyoneSaw() {
    LimitJudge judge = judge(MEMORY);
    command.memory = 500;
    judge.check(List.of());
    command.memory = 100;
    judge.check(List.of());
    assertThat(judge.explain(exit(0, 400)).peakMemory()).isEqualTo(500);
    assertThat(judge.explain(exit(0, 600)).peakMemory()).isEqualTo(600);
    command.kernelPeak = 700;
    assertThat(judge.explain(exit(0, 600)).peakMemory()).isEqualTo(700);
  }

  /** The limits are 1000 bytes, three processes and one core, and the clock stands still. */
  private LimitJudge judge(Controller... wanted) {
    Limits limits = new Limits(Duration.ZERO, 1000, 3, 1, fileSize, 0);
    CpuThrottle throttle = new CpuThrottle(1, () -> 0, (pid, signal) -> signalled.add(pid));
    return new LimitJudge(limits, Set.of(wanted), command, command, throttle, () -> killed = true);
  }

  private boolean survivesCheck(LimitJudge judge) {
    judge.check(List.of());
    return !killed;
  }

  private static Running.Exit exit(int code, long peakMemory) {
    return new Running.Exit(code, null, Duration.ofSeconds(1), peakMemory);
  }
}
