package dev.fence.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/**
 * Times several ways of doing one job. They take turns, so that a change in load meets them all.
 */
final class InterleavedTimer {
  /** One way of doing the job. */
  interface Work {
    void run() throws Exception;
  }

  /** One way of doing the job that measures itself, so as to leave its launch out. */
  interface TimedWork {
    long nanos() throws Exception;
  }

  private final Map<String, TimedWork> entrants = new LinkedHashMap<>();
  private final Map<String, List<Long>> nanos = new LinkedHashMap<>();
  private long restMillis;

  InterleavedTimer add(String name, Work work) {
    return addTimed(
        name,
        () -> {
          long start = System.nanoTime();
          work.run();
          return System.nanoTime() - start;
        });
  }

  InterleavedTimer addTimed(String name, TimedWork work) {
    entrants.put(name, work);
    nanos.put(name, new ArrayList<>());
    return this;
  }

  /** Pauses before each turn, for work that goes on in the background after it has returned. */
  InterleavedTimer resting(long millis) {
    restMillis = millis;
    return this;
  }

  InterleavedTimer run(int warmUpRounds, int rounds) throws Exception {
    List<String> order = new ArrayList<>(entrants.keySet());
    Random random = new Random(1);
    for (int round = -warmUpRounds; round < rounds; round++) {
      // The kernel finishes tearing down one launch during the next, so no order is fair.
      Collections.shuffle(order, random);
      for (String name : order) {
        Thread.sleep(restMillis);
        long taken = requireNonNull(entrants.get(name)).nanos();
        if (round >= 0) {
          requireNonNull(nanos.get(name)).add(taken);
        }
      }
    }
    return this;
  }

  /** Prints a row of a Markdown table: the median of one entrant over that of another. */
  void print(String label, String name, String baseline, String target) {
    double ours = medianMillis(name);
    double base = medianMillis(baseline);
    System.out.printf(
        Locale.ROOT,
        "| %s | %.1f ms | %s, %.1f ms | %.2f | %s |%n",
        label,
        ours,
        baseline,
        base,
        ours / base,
        target);
  }

  double medianMillis(String name) {
    List<Long> all = requireNonNull(nanos.get(name));
    return all.stream().sorted().toList().get(all.size() / 2) / 1e6;
  }
}
