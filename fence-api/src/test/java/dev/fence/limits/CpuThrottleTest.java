package dev.fence.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class CpuThrottleTest {
  private final Map<Integer, ProcessUsage> processes = new LinkedHashMap<>();
  private final List<String> signals = new ArrayList<>();
  private long nanos = 123_456_789_000L;
  private long reapedMillis;
  private final CpuThrottle halfACore =
      new CpuThrottle(
          0.5, () -> nanos, (pid, stop) -> signals.add((stop ? "stop " : "continue ") + pid));

  @Test
  void aCommandWithinItsShareIsLeftAlone() {
    for (int round = 1; round <= 10; round++) {
      process(7, 'R', 40L * round);
      assertThat(signalsAfter(100)).isEmpty();
    }
  }

  @Test
  void aCommandAheadOfItsShareIsStoppedUntilTimeHasCaughtUp() {
    process(7, 'R', 100);
    assertThat(signalsAfter(100)).containsExactly("stop 7");
    process(7, 'T', 100);
    assertThat(signalsAfter(90)).isEmpty();
    assertThat(signalsAfter(20)).containsExactly("continue 7");
    assertThat(signalsAfter(20)).isEmpty();
  }

  @Test
  void processesShareOneAccountAndParentsAreStoppedFirst() {
    process(9, 'S', 30);
    process(7, 'R', 30);
    assertThat(signalsAfter(100)).containsExactly("stop 9", "stop 7");
  }

  @Test
  void longIdlenessBuysOnlyAShortBurst() {
    process(7, 'R', 90);
    assertThat(signalsAfter(60_000)).isEmpty();
    process(7, 'R', 110);
    assertThat(signalsAfter(0)).containsExactly("stop 7");
  }

  @Test
  void theTimeOfReapedProcessesCounts() {
    process(7, 'S', 0);
    reapedMillis = 100;
    assertThat(signalsAfter(100)).containsExactly("stop 7");
  }

  @Test
  void aJobThatWasSuspendedAlreadyStaysSuspended() {
    process(7, 'R', 100);
    process(8, 'T', 0);
    assertThat(signalsAfter(100)).containsExactly("stop 7");
    assertThat(signalsAfter(1000)).containsExactly("continue 7");
  }

  @Test
  void aProcessThatVanishesRefundsNothingAndGetsNoMoreSignals() {
    process(7, 'R', 100);
    assertThat(signalsAfter(100)).containsExactly("stop 7");
    processes.clear();
    process(8, 'R', 0);
    assertThat(signalsAfter(0)).containsExactly("stop 8");
    assertThat(signalsAfter(1000)).containsExactly("continue 8");
  }

  private void process(int pid, char state, long cpuMillis) {
    processes.put(pid, new FakeCommand.Usage(state == 'T', ticks(cpuMillis), ticks(cpuMillis), 1));
  }

  private List<String> signalsAfter(long millis) {
    signals.clear();
    nanos += Duration.ofMillis(millis).toNanos();
    halfACore.update(processes, ticks(reapedMillis));
    return signals;
  }

  private static long ticks(long millis) {
    return millis * ProcessUsage.TICKS_PER_SECOND / 1000;
  }
}
