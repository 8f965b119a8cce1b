package dev.fence.jvm;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/**
 * Frames of bytes over a Unix socket. Unlike the standard streams, the socket is not inherited, so
 * nothing that a JVM or its children print or read can disturb it. Not thread-safe.
 *
 * <p>The channel is non-blocking because an interrupt closes a blocking one, and tests interrupt
 * their own threads.
 */
public final class FrameChannel implements Closeable {
  /** Waits until a selector's channel may be ready, or gives up by throwing. */
  interface Patience {
    /** Waits once. Returning early is harmless. */
    void await(Selector selector) throws IOException;
  }

  private final SocketChannel channel;
  private final Selector selector;
  private final SelectionKey key;
  private final Patience patience;

  /** Takes over a connected channel. */
  FrameChannel(SocketChannel channel, Patience patience) throws IOException {
    this.channel = channel;
    this.patience = patience;
    selector = Selector.open();
    key = channel.configureBlocking(false).register(selector, 0);
  }

  /** Connects a child to its {@link ChildSocket}. Its waits outlast interrupts. */
  public static FrameChannel connect(Path socket) throws IOException {
    return new FrameChannel(
        SocketChannel.open(UnixDomainSocketAddress.of(socket)),
        selector -> {
          boolean interrupted = Thread.interrupted();
          selector.select();
          if (interrupted) {
            Thread.currentThread().interrupt();
          }
        });
  }

  /** Sends a frame. */
  public void send(byte[] content) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + content.length);
    frame.putInt(content.length).put(content).flip();
    while (frame.hasRemaining()) {
      if (channel.write(frame) == 0) {
        await(SelectionKey.OP_WRITE);
      }
    }
  }

  /**
   * Returns the next frame.
   *
   * @throws EOFException if the other side has gone
   * @throws IllegalArgumentException if it is longer than the limit
   */
  public byte[] receive(int limit) throws IOException {
    int length = read(Integer.BYTES).getInt();
    if (length < 0 || length > limit) {
      throw new IllegalArgumentException(
          "a message of " + length + " bytes is over the limit of " + limit);
    }
    return read(length).array();
  }

  private ByteBuffer read(int length) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      int count = channel.read(buffer);
      if (count < 0) {
        throw new EOFException();
      } else if (count == 0) {
        await(SelectionKey.OP_READ);
      }
    }
    return buffer.flip();
  }

  private void await(int operation) throws IOException {
    key.interestOps(operation);
    patience.await(selector);
    selector.selectedKeys().clear();
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      selector.close();
    }
  }
}
