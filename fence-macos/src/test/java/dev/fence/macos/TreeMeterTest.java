package dev.fence.macos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.macos.kernel.ProcessTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

final class TreeMeterTest {
  private record Listed(int parent, int group, long started) {}

  private final Map<Integer, Listed> host = new TreeMap<>();
  private final List<Integer> killed = new ArrayList<>();
  private final TreeMeter meter =
      new TreeMeter(
          new ProcessTable() {
            @Override
            public List<Integer> children(int parent) {
              return host.keySet().stream().filter(p -> host.get(p).parent == parent).toList();
            }

            @Override
            public List<Integer> group(int leader) {
              return host.keySet().stream().filter(p -> host.get(p).group == leader).toList();
            }

            @Override
            public @Nullable Entry read(int pid) {
              Listed process = host.get(pid);
              return process == null ? null : new Entry(process.started, false, 1, 0, 0, pid);
            }

            @Override
            public void signal(int pid, Signal signal) {
              killed.add(pid);
            }
          });

  private Set<Integer> listing() {
    return meter.processes(Integer.MAX_VALUE).keySet();
  }

  private void startsCommandWithAChild() {
    host.put(50, new Listed(2, 50, 0));
    host.put(20, new Listed(50, 20, 0));
    meter.add(50);
  }

  @Test
  void findsDescendantsAndOrphansOfTheGroupWithParentsFirst() {
    startsCommandWithAChild();
    host.put(30, new Listed(1, 50, 0));
    host.put(40, new Listed(2, 2, 0));
    assertThat(listing()).containsExactly(50, 20, 30);
    assertThat(meter.memory(Set.of(), 0)).isEqualTo(100);
  }

  @Test
  void followsADaemonThatItHasSeenOnce() {
    startsCommandWithAChild();
    listing();
    host.put(20, new Listed(1, 20, 0));
    host.put(21, new Listed(20, 20, 0));
    assertThat(listing()).containsExactly(50, 20, 21);
  }

  @Test
  void neitherCountsNorKillsAStrangerThatGotAnOldId() {
    startsCommandWithAChild();
    listing();
    host.put(20, new Listed(1, 20, 7));
    meter.killFound();
    assertThat(killed).containsExactly(50);
    assertThat(listing()).containsExactly(50);

    meter.ended(50, Duration.ZERO);
    meter.jobsEnded(50);
    host.put(50, new Listed(1, 50, 7));
    assertThat(listing()).isEmpty();
  }

  @Test
  void theTimeOfAnEndedCommandCountsOnce() {
    startsCommandWithAChild();
    meter.ended(50, Duration.ofSeconds(2));
    meter.ended(50, Duration.ofSeconds(2));
    assertThat(meter.launcher().ticks()).isEqualTo(200);
  }

  @Test
  void aListingStopsOnceItHasEnough() {
    startsCommandWithAChild();
    for (int pid = 100; pid < 200; pid++) {
      host.put(pid, new Listed(50, 50, 0));
    }
    assertThat(meter.processes(4)).hasSize(5);
  }
}
