package dev.fence.linux.kernel;

import java.util.List;

/** Starts a program with chosen descriptors, which ProcessBuilder cannot. */
public final class Spawn {
  /** More than posix_spawn_file_actions_t takes in any C library. */
  private static final int FILE_ACTIONS_SIZE = 256;

  private Spawn() {}

  /**
   * Starts a program with no variables, and returns its id.
   *
   * @param descriptors what becomes its descriptor 0, 1 and so on, in that order
   */
  public static int start(String program, List<String> arguments, int... descriptors) {
    try (Arena arena = Arena.open()) {
      long actions = arena.struct(FILE_ACTIONS_SIZE);
      Errno.check(-Libc.call("posix_spawn_file_actions_init", actions));
      try {
        for (int to = 0; to < descriptors.length; to++) {
          Errno.check(-Libc.call("posix_spawn_file_actions_adddup2", actions, descriptors[to], to));
        }
        long pid = arena.longs(0);
        long[] words = new long[arguments.size() + 1];
        for (int i = 0; i < arguments.size(); i++) {
          words[i] = arena.string(arguments.get(i));
        }
        long argv = arena.longs(words);
        Errno.check(
            -Libc.call(
                "posix_spawn", pid, arena.string(program), actions, 0L, argv, arena.longs(0)));
        return arena.getInt(pid);
      } finally {
        Libc.call("posix_spawn_file_actions_destroy", actions);
      }
    }
  }
}
