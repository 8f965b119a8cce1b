package dev.fence.linux.kernel;

/** Unguessable numbers from the kernel. SecureRandom would take longer to load than a launch. */
public final class Entropy {
  private Entropy() {}

  /** Returns 64 random bits. */
  public static long next() {
    try (Arena arena = Arena.open()) {
      long out = arena.buffer(8);
      Errno.check(Sys.call(Syscall.GETRANDOM, out, 8));
      return arena.getLong(out);
    }
  }
}
