package dev.fence.limits;

import dev.fence.jvm.JvmOptions;
import java.util.List;
import java.util.Map;

/**
 * Tells runtimes with a garbage collector of a memory limit that no cgroup shows them. They would
 * otherwise size their heaps for the whole machine, and be killed for holding garbage.
 */
public final class RuntimeHints {
  private RuntimeHints() {}

  /** Adds the variables for a limit in bytes. */
  public static void addTo(Map<String, String> environment, List<String> argv, long memory) {
    environment.putIfAbsent("GOMEMLIMIT", Long.toString(memory / 10 * 9));
    if (argv.stream().noneMatch(word -> word.startsWith(JvmOptions.MAX_RAM))) {
      for (String option : JvmOptions.forMemory(memory)) {
        // Ours comes first, so that the caller's own options win.
        environment.merge("JAVA_TOOL_OPTIONS", option, (own, hint) -> hint + " " + own);
      }
    }
  }
}
