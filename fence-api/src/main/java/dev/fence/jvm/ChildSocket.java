package dev.fence.jvm;

import dev.fence.SandboxException;
import dev.fence.task.Cleanup;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** The socket to which a child JVM connects, once, before it runs any untrusted code. */
public final class ChildSocket implements Closeable {
  private static final long POLL_MILLIS = 100;

  private final ServerSocketChannel server;

  /** Starts to listen. */
  public ChildSocket(Path path) {
    ServerSocketChannel opened = null;
    try {
      opened = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      opened.bind(UnixDomainSocketAddress.of(path)).configureBlocking(false);
    } catch (IOException e) {
      if (opened != null) {
        Cleanup.quietly(opened);
      }
      throw new SandboxException(
          SandboxException.Reason.FAILED, "Cannot listen on " + path + ": " + e.getMessage(), e);
    }
    server = opened;
  }

  /**
   * Waits for the child, and stops listening. This wait and those of the channel throw once the
   * child has ended, this thread is interrupted or the caller gives up.
   */
  public FrameChannel accept(Process child, BooleanSupplier givesUp) throws IOException {
    FrameChannel.Patience patience =
        selector -> {
          boolean wasAlive = child.isAlive();
          if (selector.select(POLL_MILLIS) == 0 && !wasAlive) {
            throw new EOFException();
          }
          if (Thread.currentThread().isInterrupted() || givesUp.getAsBoolean()) {
            throw new InterruptedIOException();
          }
        };
    try (server;
        Selector selector = Selector.open()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
      SocketChannel channel;
      while ((channel = server.accept()) == null) {
        patience.await(selector);
        selector.selectedKeys().clear();
      }
      return new FrameChannel(channel, patience);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
