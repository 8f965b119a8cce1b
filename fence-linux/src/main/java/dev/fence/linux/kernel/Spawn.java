package dev.fence.linux.kernel;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.util.List;

/** Starts a program with chosen descriptors, which ProcessBuilder cannot. */
public final class Spawn {
  /** More than posix_spawn_file_actions_t takes in any C library. */
  private static final int FILE_ACTIONS_SIZE = 256;

  static {
    Native.register(Spawn.class, Platform.C_LIBRARY_NAME);
  }

  private Spawn() {}

  private static native int posix_spawn_file_actions_init(long actions);

  private static native int posix_spawn_file_actions_adddup2(long actions, int from, int to);

  private static native int posix_spawn_file_actions_destroy(long actions);

  private static native int posix_spawn(
      long pid, long path, long actions, long attributes, long argv, long envp);

  /**
   * Starts a program with no variables, and returns its id.
   *
   * @param descriptors what becomes its descriptor 0, 1 and so on, in that order
   */
  public static int start(String program, List<String> arguments, int... descriptors) {
    try (Arena arena = Arena.open()) {
      long actions = arena.struct(FILE_ACTIONS_SIZE);
      Errno.check(-posix_spawn_file_actions_init(actions));
      try {
        for (int to = 0; to < descriptors.length; to++) {
          Errno.check(-posix_spawn_file_actions_adddup2(actions, descriptors[to], to));
        }
        long pid = arena.longs(0);
        long[] words = new long[arguments.size() + 1];
        for (int i = 0; i < arguments.size(); i++) {
          words[i] = arena.string(arguments.get(i));
        }
        long argv = arena.longs(words);
        Errno.check(-posix_spawn(pid, arena.string(program), actions, 0, argv, arena.longs(0)));
        return arena.getInt(pid);
      } finally {
        posix_spawn_file_actions_destroy(actions);
      }
    }
  }
}
