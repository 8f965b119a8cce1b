package dev.fence;

import dev.fence.spi.Refusal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The violations of one command: filtered, folded and bounded. Thread-safe. */
final class ViolationLog {
  private static final int MAX_VIOLATIONS = 1000;
  private static final int MAX_TARGET_LENGTH = 4096;

  /** Noise has a bound of its own, so that it cannot crowd out what matters. */
  private static final int MAX_NOISE = 200;

  private record Identity(Violation.Kind kind, String operation, String target, String rule) {}

  private final Map<Identity, Violation> seen = new LinkedHashMap<>();
  private final ViolationFilter filter;
  private final Consumer<Violation> onFirst;
  private final Remedies remedies;
  private int noise;
  private boolean truncated;

  ViolationLog(ViolationFilter filter, Remedies remedies, Consumer<Violation> onFirst) {
    this.remedies = remedies;
    this.filter = filter;
    this.onFirst = onFirst;
  }

  synchronized void add(Refusal whole) {
    Refusal refusal = shortened(whole);
    Identity identity =
        new Identity(
            refusal.kind(), refusal.operation(), refusal.target(), refusal.verdict().rule());
    if (seen.computeIfPresent(identity, (key, old) -> old.repeated()) != null
        || filter.ignores(refusal)) {
      return;
    }
    boolean harmless = ViolationFilter.isNoise(refusal);
    if (harmless ? noise >= MAX_NOISE : seen.size() - noise >= MAX_VIOLATIONS) {
      truncated |= !harmless;
      return;
    }
    noise += harmless ? 1 : 0;
    Violation violation = violationOf(refusal, harmless);
    seen.put(identity, violation);
    onFirst.accept(violation);
  }

  /** Returns a refusal as users see it, and does not record it. */
  Violation violationOf(Refusal refusal, boolean harmless) {
    return new Violation(
        actOf(refusal),
        Instant.now(),
        1,
        harmless,
        remedies.later(refusal.kind(), refusal.operation(), refusal.target(), refusal.verdict()));
  }

  static Violation.Act actOf(Refusal refusal) {
    return new Violation.Act(
        refusal.kind(),
        refusal.operation(),
        refusal.target(),
        refusal.verdict(),
        refusal.pid(),
        refusal.process());
  }

  private static Refusal shortened(Refusal refusal) {
    if (refusal.target().length() <= MAX_TARGET_LENGTH) {
      return refusal;
    }
    return new Refusal(
        refusal.kind(),
        refusal.operation(),
        refusal.target().substring(0, MAX_TARGET_LENGTH) + "...",
        refusal.verdict(),
        refusal.pid(),
        refusal.process(),
        refusal.harmless());
  }

  synchronized List<Violation> snapshot() {
    return List.copyOf(seen.values());
  }

  /** Returns the violations, and forgets them. */
  synchronized List<Violation> drain() {
    List<Violation> all = snapshot();
    seen.clear();
    noise = 0;
    return all;
  }

  synchronized boolean truncated() {
    return truncated;
  }
}
