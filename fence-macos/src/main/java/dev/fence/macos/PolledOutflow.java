package dev.fence.macos;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;

/**
 * An output pipe of a session's command. It never blocks in the pipe, and so can always tell how
 * much has been written, which says when the output is complete although jobs keep the pipe open.
 */
final class PolledOutflow extends InputStream {
  private static final long LONGEST_PAUSE_MILLIS = 20;

  private final InputStream pipe;
  private final CompletableFuture<?> ended;
  private long taken;

  /** Takes what completes when no process of the command is left. */
  PolledOutflow(InputStream pipe, CompletableFuture<?> ended) {
    this.pipe = pipe;
    this.ended = ended;
  }

  @Override
  public int read() throws IOException {
    byte[] single = new byte[1];
    return read(single, 0, 1) == 1 ? Byte.toUnsignedInt(single[0]) : -1;
  }

  @Override
  public synchronized int read(byte[] buffer, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    for (long pause = 1; ; pause = Math.min(pause + 1, LONGEST_PAUSE_MILLIS)) {
      boolean last = ended.isDone();
      int count = pipe.read(buffer, offset, Math.min(length, pipe.available()));
      if (count > 0 || last) {
        taken += Math.max(0, count);
        return count > 0 ? count : -1;
      }
      try {
        wait(pause);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }

  synchronized long written() {
    try {
      return taken + pipe.available();
    } catch (IOException closed) {
      return taken;
    }
  }

  @Override
  public int available() throws IOException {
    return pipe.available();
  }

  @Override
  public void close() throws IOException {
    pipe.close();
  }
}
