package dev.fence.linux.kernel;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The few functions of the C library that are needed, bound so that this library can be unloaded.
 *
 * <p>JNA's direct mapping is three times as fast as its plain calls, but keeps the class loader, a
 * thread and a descriptor for good. So it is used only where the loader would stay anyway.
 */
final class Libc {
  private static final boolean STAYS_LOADED =
      Objects.equals(Libc.class.getClassLoader(), ClassLoader.getSystemClassLoader());

  private static final Map<String, Function> FUNCTIONS =
      find(
          List.of(
              "syscall",
              "strerror",
              "posix_spawn",
              "posix_spawn_file_actions_init",
              "posix_spawn_file_actions_adddup2",
              "posix_spawn_file_actions_destroy"));

  private static final class Direct {
    static {
      Native.register(Direct.class, Platform.C_LIBRARY_NAME);
    }

    static native long syscall(long number, long a, long b, long c, long d, long e, long f);
  }

  private Libc() {}

  /** An open handle would keep JNA's cleaner thread alive. The options make ours a private one. */
  private static Map<String, Function> find(List<String> names) {
    Map<String, Function> found = new HashMap<>();
    Map<String, String> options = Map.of("owner", Libc.class.getName());
    try (NativeLibrary library = NativeLibrary.getInstance(Platform.C_LIBRARY_NAME, options)) {
      for (String name : names) {
        found.put(name, Function.getFunction(library.getFunction(name)));
      }
    }
    return found;
  }

  private static Function function(String name) {
    return Objects.requireNonNull(FUNCTIONS.get(name), name);
  }

  static long syscall(long number, long a, long b, long c, long d, long e, long f) {
    return STAYS_LOADED
        ? Direct.syscall(number, a, b, c, d, e, f)
        : function("syscall").invokeLong(new Object[] {number, a, b, c, d, e, f});
  }

  static String strerror(int number) {
    return function("strerror").invokeString(new Object[] {number}, false);
  }

  /** Calls a function that returns an int. */
  static int call(String name, Object... arguments) {
    return function(name).invokeInt(arguments);
  }
}
