package dev.fence.linux.limits;

import java.util.List;
import java.util.Map;

/**
 * Tells runtimes with a garbage collector of a memory limit that no cgroup shows them. They would
 * otherwise size their heaps for the whole machine, and be killed for holding garbage.
 */
final class RuntimeHints {
  private static final String MAX_RAM = "-XX:MaxRAM=";

  /** Below this a JVM refuses to start with the hint, and is killed without it. */
  private static final long LEAST_BYTES = 16 << 20;

  private RuntimeHints() {}

  static void addTo(Map<String, String> environment, List<String> argv, long memory) {
    environment.putIfAbsent("GOMEMLIMIT", Long.toString(memory / 10 * 9));
    if (memory >= LEAST_BYTES && argv.stream().noneMatch(word -> word.startsWith(MAX_RAM))) {
      // Ours comes first, so that the caller's own options win.
      environment.merge("JAVA_TOOL_OPTIONS", MAX_RAM + memory, (own, hint) -> hint + " " + own);
    }
  }
}
