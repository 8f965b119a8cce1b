package dev.fence.linux.kernel;

import java.util.function.Consumer;

/** A pipe through which bytes pass between non-blocking sockets without being copied. */
public final class SplicePipe implements AutoCloseable {
  private static final int F_SETPIPE_SZ = 1031;
  private static final int SPLICE_F_NONBLOCK = 2;
  private static final int SIZE = 1 << 20;

  private final int[] ends = Fs.pipe();
  private long held;

  /** Makes an empty pipe. Throws. */
  public SplicePipe() {
    // A user who is over the pipe quota keeps the small default.
    Sys.call(Syscall.FCNTL, ends[1], F_SETPIPE_SZ, SIZE, 0);
  }

  /** Takes what a socket has, up to a limit. Returns the count, 0 at its end, or -errno. */
  public long fill(int socket, long limit) {
    long wanted = Math.min(limit, SIZE);
    long taken = Sys.call(Syscall.SPLICE, socket, 0, ends[1], 0, wanted, SPLICE_F_NONBLOCK);
    held += Math.max(0, taken);
    return taken;
  }

  /** Gives a socket what it will take now, and returns the number of bytes. */
  public long drain(int socket) {
    long given = Sys.call(Syscall.SPLICE, ends[0], 0, socket, 0, held, SPLICE_F_NONBLOCK);
    held -= Math.max(0, given);
    return Math.max(0, given);
  }

  /** Returns how many bytes are in the pipe. */
  public int held() {
    return (int) held;
  }

  /** Copies out all that is in the pipe. Throws. */
  public void empty(Consumer<byte[]> blocks) {
    try (Arena arena = Arena.open()) {
      long buffer = arena.buffer(Arena.MAX_BLOCK);
      while (held > 0) {
        int read = Errno.check(Sys.call(Syscall.READ, ends[0], buffer, Arena.MAX_BLOCK, 0));
        blocks.accept(arena.getBytes(buffer, read));
        held -= read;
      }
    }
  }

  @Override
  public void close() {
    Sys.close(ends[0]);
    Sys.close(ends[1]);
  }
}
