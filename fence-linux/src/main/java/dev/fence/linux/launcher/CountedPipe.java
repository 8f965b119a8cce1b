package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Ioctl;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.TimeUnit;

/**
 * The reading end of a pipe that can tell how much has been written to it, even while a read waits.
 * That is how a command's output is known to be complete while its jobs keep the pipe open.
 */
final class CountedPipe extends InputStream {
  private static final long END_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private volatile boolean ended;
  private int fd;
  private long taken;

  /** Takes ownership of the descriptor. */
  CountedPipe(int fd) {
    this.fd = fd;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    for (boolean last = ended;
        EventLoop.poll(new int[] {openFd()}, END_CHECK_NANOS)[0] == 0;
        last = ended) {
      if (last) {
        return -1;
      }
    }
    return take(buffer, offset, Math.min(length, Arena.MAX_BLOCK));
  }

  private synchronized int take(byte[] buffer, int offset, int length) throws IOException {
    try (Arena arena = Arena.open()) {
      long block = arena.buffer(length);
      int count = (int) Sys.call(Syscall.READ, openFd(), block, length, 0);
      if (count < 0) {
        throw new IOException(Errno.describe(-count));
      }
      System.arraycopy(arena.getBytes(block, count), 0, buffer, offset, count);
      taken += count;
      return count == 0 ? -1 : count;
    }
  }

  private synchronized int openFd() throws IOException {
    if (fd < 0) {
      throw new IOException("Stream closed");
    }
    return fd;
  }

  @Override
  public synchronized int available() throws IOException {
    return unread(openFd());
  }

  /** Notes that no more will come, though a process that a disk holds up may keep the pipe open. */
  void end() {
    ended = true;
  }

  synchronized long written() {
    return taken + (fd < 0 ? 0 : unread(fd));
  }

  private static int unread(int pipe) {
    try (Arena arena = Arena.open()) {
      long count = arena.longs(0);
      Sys.call(Syscall.IOCTL, pipe, Ioctl.FIONREAD, count, 0);
      return arena.getInt(count);
    }
  }

  @Override
  public synchronized void close() {
    Sys.close(fd);
    fd = -1;
  }
}
