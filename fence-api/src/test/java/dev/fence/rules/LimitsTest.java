package dev.fence.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
  @ParameterizedTest
  @CsvSource({
    "30s, 30000",
    "1h30m, 5400000",
    "1.5 S, 1500",
    "250ms, 250",
    "0.1ms, 1",
    "2d, 172800000"
  })
  void parsesTimes(String text, long millis) {
    assertThat(Limits.duration(text)).hasMillis(millis);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1",
    "10b, 10",
    "512m, 536870912",
    "1.5K, 1536",
    "2 GiB, 2147483648",
    "1tb, 1099511627776"
  })
  void parsesSizes(String text, long bytes) {
    assertThat(Limits.of(CheckedSettings.EMPTY.with(Key.MEMORY, text)).memory()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "TIMEOUT, 0s",
    "TIMEOUT, -1s",
    "TIMEOUT, 30",
    "TIMEOUT, ''",
    "TIMEOUT, 1s soon",
    "MEMORY, 0",
    "MEMORY, -1m",
    "MEMORY, 0.5",
    "MEMORY, 1x",
    "FILE_SIZE, 99999999t",
    "OUTPUT, lots",
    "PROCESSES, 0",
    "PROCESSES, 1.5",
    "PROCESSES, 99999999999",
    "CPUS, 0",
    "CPUS, -1",
    "CPUS, NaN"
  })
  void refusesWhatIsZeroNegativeOrUnparsable(Key key, String text) {
    assertThatThrownBy(() -> CheckedSettings.EMPTY.with(key, text))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining('"' + text + '"');
  }

  @Test
  void extremeTimeoutsNeitherVanishNorOverflow() {
    assertThat(Limits.duration(Limits.format(Duration.ofNanos(1)))).hasMillis(1);
    assertThat(Limits.duration(Limits.format(Duration.ofSeconds(Long.MAX_VALUE))).toNanos())
        .isPositive();
  }
}
