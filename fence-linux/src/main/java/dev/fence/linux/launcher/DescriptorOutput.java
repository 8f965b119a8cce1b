package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Writes to another process's stream, which may be a socket and so cannot be opened by a path. */
final class DescriptorOutput extends OutputStream {
  private static final long FULL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private int fd;

  /** Takes ownership of the descriptor. */
  DescriptorOutput(int fd) {
    this.fd = fd;
  }

  synchronized int fd() {
    return fd;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    for (int at = offset, end = offset + length; at < end; ) {
      byte[] part = Arrays.copyOfRange(bytes, at, Math.min(end, at + Arena.MAX_BLOCK));
      try (Arena arena = Arena.open()) {
        int written = (int) Sys.call(Syscall.WRITE, fd, arena.bytes(part), part.length, 0);
        if (written == -Errno.EAGAIN) {
          LockSupport.parkNanos(FULL_NANOS); // Whether it blocks is its owner's choice.
        } else if (written < 0) {
          throw new IOException(Errno.describe(-written));
        } else {
          at += written;
        }
      }
    }
  }

  @Override
  public synchronized void close() {
    Sys.close(fd);
    fd = -1;
  }
}
