package dev.fence.cli;

import java.io.File;
import java.util.List;

/** How this command was started, for whoever must start it again. */
final class Installation {
  /** The variable by which a program can tell that {@code fence} confines it. */
  static final String MARKER = "FENCE_SANDBOX";

  private Installation() {}

  static boolean isConfined() {
    return "1".equals(System.getenv(MARKER));
  }

  /** Returns the words that start this command from any folder and with any {@code PATH}. */
  static List<String> command() {
    String script = System.getProperty("dev.fence.cli.script");
    if (script != null) {
      return List.of(script);
    }
    String java = System.getProperty("java.home") + "/bin/java";
    String jar = System.getProperty("java.class.path");
    if (!jar.endsWith(".jar") || jar.contains(File.pathSeparator)) {
      throw Exit.usage("Hooks need the fence script or java -jar fence.jar. Start it that way.");
    }
    return List.of(java, "-XX:TieredStopAtLevel=1", "-jar", new File(jar).getAbsolutePath());
  }
}
