package dev.fence.rules;

import static java.util.Objects.requireNonNull;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.Text;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The resource limits of a policy. Zero stands for no limit, and cannot be set. */
public record Limits(
    Duration timeout,
    long memory,
    int processes,
    double cpus,
    long fileSize,
    long output,
    Duration cpuTime,
    long disk) {
  private static final Pattern DURATION_PART = Pattern.compile("(\\d+(?:\\.\\d+)?) ?(ms|s|m|h|d)");
  private static final Pattern SIZE =
      Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([kmgt])(?:i?b?)|b)?");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
  private static final long DEFAULT_JOURNAL = 10L << 30;
  private static final long MAX_MILLIS = Long.MAX_VALUE / 2_000_000;

  static Limits of(Settings settings) {
    return new Limits(
        settings.text(Key.TIMEOUT).map(Limits::duration).orElse(Duration.ZERO),
        size(settings, Key.MEMORY),
        settings.text(Key.PROCESSES).map(Limits::count).orElse(0),
        settings.text(Key.CPUS).map(Limits::share).orElse(0.0),
        size(settings, Key.FILE_SIZE),
        size(settings, Key.OUTPUT),
        settings.text(Key.CPU_TIME).map(Limits::duration).orElse(Duration.ZERO),
        size(settings, Key.DISK));
  }

  /** Returns how many bytes a journal of changes may copy. Unlike the others, it has a default. */
  public static long journal(Settings settings) {
    long size = size(settings, Key.JOURNAL);
    return size == 0 ? DEFAULT_JOURNAL : size;
  }

  static void validate(Key key, String value) {
    switch (key) {
      case TIMEOUT -> duration(value);
      case CPU_TIME -> duration(key.path(), value);
      case PROCESSES -> count(value);
      case CPUS -> share(value);
      default -> size(key, value);
    }
  }

  /** Spells a timeout as a policy file does. */
  public static String format(Duration timeout) {
    if (timeout.compareTo(Duration.ofMillis(MAX_MILLIS)) > 0) {
      return MAX_MILLIS + "ms";
    }
    long millis = timeout.plusNanos(timeout.isNegative() ? 0 : 999_999).toMillis();
    return millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
  }

  /** Parses a positive time such as {@code 30s} or {@code 1h30m}. */
  public static Duration duration(String value) {
    return duration("timeout", value);
  }

  private static Duration duration(String what, String value) {
    String text = value.strip().toLowerCase(Locale.ROOT);
    Matcher part = DURATION_PART.matcher(text);
    double millis = 0;
    int end = 0;
    while (part.region(end, text.length()).lookingAt()) {
      millis += Double.parseDouble(part.group(1)) * requireNonNull(MILLIS.get(part.group(2)));
      end = part.end();
    }
    if (end < text.length() || millis <= 0) {
      throw Text.invalid(what, value, "give a positive time with a unit, such as 30s or 5m");
    }
    return Duration.ofMillis(Math.min(MAX_MILLIS, (long) Math.ceil(millis)));
  }

  private static long size(Settings settings, Key key) {
    return settings.text(key).map(value -> size(key, value)).orElse(0L);
  }

  private static long size(Key key, String value) {
    Matcher size = SIZE.matcher(value.strip().toLowerCase(Locale.ROOT));
    if (size.matches()) {
      int shift = size.group(2) == null ? 0 : 10 * (1 + "kmgt".indexOf(size.group(2)));
      BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift));
      if (bytes.compareTo(BigDecimal.ONE) >= 0 && bytes.toBigInteger().bitLength() < 64) {
        return bytes.longValue();
      }
    }
    throw Text.invalid(key.path(), value, "give a positive size, such as 512m or 2g");
  }

  private static int count(String value) {
    if (!value.matches("[1-9]\\d{0,8}")) {
      throw Text.invalid(Key.PROCESSES.path(), value, "give a positive whole number");
    }
    return Integer.parseInt(value);
  }

  private static double share(String value) {
    if (!value.matches("\\d{1,6}(\\.\\d+)?") || Double.parseDouble(value) < 0.01) {
      throw Text.invalid(
          Key.CPUS.path(), value, "give a number of cores from 0.01 up, such as 1.5");
    }
    return Double.parseDouble(value);
  }
}
