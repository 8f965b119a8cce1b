package dev.fence.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * This JVM's variables and directory as {@link PathText}. Under {@code LANG=C} the JDK's own view
 * has lost every non-ASCII byte, and a rule on {@code ~} would then name another folder.
 */
public final class HostEnvironment {
  private static final Map<String, String> VARIABLES = readVariables();

  private HostEnvironment() {}

  /** Returns the variables. */
  public static Map<String, String> variables() {
    return VARIABLES;
  }

  /** Returns the home folder. */
  public static String home() {
    String home = VARIABLES.getOrDefault("HOME", "");
    return home.startsWith("/") ? home : System.getProperty("user.home");
  }

  /** Returns the current directory. */
  public static String directory() {
    String plain = System.getProperty("user.dir");
    try {
      return isExact(plain)
          ? plain
          : PathText.of(Files.readSymbolicLink(Path.of("/proc/self/cwd")));
    } catch (IOException noProc) {
      return plain;
    }
  }

  private static Map<String, String> readVariables() {
    Map<String, String> plain = new LinkedHashMap<>(System.getenv());
    if (plain.entrySet().stream().allMatch(v -> isExact(v.getKey()) && isExact(v.getValue()))) {
      return Collections.unmodifiableMap(plain);
    }
    try {
      Map<String, String> exact = new LinkedHashMap<>();
      for (String entry :
          PathText.decode(Files.readAllBytes(Path.of("/proc/self/environ"))).split("\0", -1)) {
        int equals = entry.indexOf('=');
        if (equals > 0) {
          exact.putIfAbsent(entry.substring(0, equals), entry.substring(equals + 1));
        }
      }
      return Collections.unmodifiableMap(exact);
    } catch (IOException noProc) {
      return Collections.unmodifiableMap(plain);
    }
  }

  private static boolean isExact(String text) {
    return PathText.isAscii(text) && text.indexOf('?') < 0;
  }
}
