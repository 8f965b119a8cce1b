package dev.fence.linux.network;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Sys;
import java.util.function.Consumer;

/** Accepts connections on the event loop. */
public final class Acceptor implements AutoCloseable {
  private static final long BACK_OFF_MILLIS = 100;

  private final EventLoop loop;
  private final int fd;
  private final Consumer<Net.Accepted> handler;

  /** Takes ownership of a non-blocking listener, and starts to accept. */
  public Acceptor(EventLoop loop, int fd, Consumer<Net.Accepted> handler) {
    this.loop = loop;
    this.fd = fd;
    this.handler = handler;
    watch();
  }

  private void watch() {
    loop.watch(fd, events -> acceptOne());
  }

  private boolean acceptOne() {
    Net.Accepted connection = Net.accept(fd);
    if (connection.fd() >= 0) {
      handler.accept(connection);
    } else if (connection.fd() != -Errno.EAGAIN) {
      // Out of descriptors, the listener stays readable, and would have the loop spin.
      loop.unwatch(fd);
      loop.after(BACK_OFF_MILLIS, this::watch);
    }
    return connection.fd() >= 0;
  }

  void drainAndClose() {
    try {
      for (int left = Net.BACKLOG; left > 0 && acceptOne(); ) {
        left--;
      }
    } finally {
      close();
    }
  }

  @Override
  public void close() {
    Sys.close(fd);
  }
}
