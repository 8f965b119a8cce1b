package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.Command;
import dev.fence.Enforcement;
import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Session;
import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import dev.fence.spi.ProtectionStatus;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class StandInLimitsTest extends StandInTest {
  private static final String HOLDS_100_MB = "perl -e '$x = q(x); $x x= 1e8; sleep %d'";
  private static final String SPINS = "perl -e '1 while 1'";

  @Test
  void aDescendantsMemoryEndsTheCommandOnlyAboveTheLimit() {
    Result over =
        builder().limitMemory(50 << 20).run(Command.shell(HOLDS_100_MB.formatted(60) + "; :"));
    Result within = builder().limitMemory(1 << 30).run(Command.shell("echo $GOMEMLIMIT"));
    assertThat(over.limit()).contains(Limit.MEMORY);
    assertThat(over.peakMemory()).isGreaterThan(50 << 20);
    assertThat(within.exitCode()).isZero();
    assertThat(within.stdout()).isEqualTo("966367638\n");
  }

  @Test
  void peakMemoryIsKnownWithoutALimit() {
    assertThat(builder().run(Command.shell(HOLDS_100_MB.formatted(2))).peakMemory())
        .isGreaterThan(50 << 20);
  }

  @Test
  void aSessionsJobsShareItsLimitOnProcessesAndItGoesOnAfterwards() {
    try (Sandbox sandbox = builder().limitProcesses(4).build();
        Session session = sandbox.openSession()) {
      assertThat(sandbox.enforcement().level(Protection.PROCESS_LIMIT))
          .isEqualTo(Enforcement.Level.SUPERVISED);
      assertThat(session.run(Command.shell("sleep 60 & sleep 60 &")).exitCode()).isZero();
      assertThat(session.run(Command.shell("sleep 60 & sleep 60 & wait")).limit())
          .contains(Limit.PROCESSES);
      assertThat(session.run("true").exitCode()).isZero();
    }
  }

  @Test
  void cpuTimeStaysSpentInASession() {
    try (Sandbox sandbox = builder().limitCpuTime(Duration.ofMillis(200)).build();
        Session session = sandbox.openSession()) {
      assertThat(session.run(Command.shell(SPINS)).limit()).contains(Limit.CPU_TIME);
      assertThatThrownBy(() -> session.run("true")).hasMessageContaining("CPU_TIME");
    }
  }

  @Test
  void aCommandAheadOfItsCpuShareIsStoppedAndContinued() {
    String untilContinued = "$SIG{CONT} = sub { exit 7 }; 1 while 1";
    assertThat(builder().limitCpus(0.05).run("perl", "-e", untilContinued).exitCode()).isEqualTo(7);
  }

  @Test
  void aDiskLimitIsRefusedBeforeLaunch() {
    assertThatThrownBy(() -> builder().limitDisk(1 << 20).build())
        .hasMessageContainingAll("limits.disk", "macOS");
  }

  @Test
  void limitsAreRefusedWhereProcessesCannotBeMeasured() {
    ProcessTableSource broken =
        new ProcessTableSource(
            () -> {
              throw new UnsatisfiedLinkError("no JNA");
            });
    assertThatThrownBy(broken::get).hasMessageContaining("no JNA");
    Map<Protection, ProtectionStatus> holds = new EnumMap<>(Protection.class);
    MeasuredLimits.ruleOutUnlessMeasurable(
        Planned.rules(CheckedSettings.EMPTY.with(Key.MEMORY, "1g"), "/"), broken, holds);
    ProtectionStatus status = holds.get(Protection.MEMORY_LIMIT);
    assertThat(status.level()).isNull();
    assertThat(status.detail()).contains("no JNA");
  }
}
