package dev.fence.testkit.wire;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/**
 * Messages over a Unix socket. Unlike the standard streams, the socket is not inherited, so nothing
 * that a test or its children print or read can disturb it. Not thread-safe.
 *
 * <p>The channel is non-blocking because an interrupt closes a blocking one, and tests interrupt
 * their own threads.
 */
public final class ForkChannel implements Closeable {
  /** The most bytes that a message may have. */
  public static final int MAX_LENGTH = 32 << 20;

  /** Waits until a selector's channel may be ready, or gives up by throwing. */
  public interface Patience {
    /** Waits once. Returning early is harmless. */
    void await(Selector selector) throws IOException;
  }

  private final SocketChannel channel;
  private final Selector selector;
  private final SelectionKey key;
  private final Patience patience;

  /** Takes over a connected channel. */
  public ForkChannel(SocketChannel channel, Patience patience) throws IOException {
    this.channel = channel;
    this.patience = patience;
    selector = Selector.open();
    key = channel.configureBlocking(false).register(selector, 0);
  }

  /** Sends a message. */
  public void send(Message.Builder message) throws IOException {
    byte[] content = message.toBytes();
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + content.length);
    frame.putInt(content.length).put(content).flip();
    while (frame.hasRemaining()) {
      if (channel.write(frame) == 0) {
        await(SelectionKey.OP_WRITE);
      }
    }
  }

  /**
   * Returns the next message.
   *
   * @throws EOFException if the other side has gone
   */
  public Message receive() throws IOException {
    int length = read(Integer.BYTES).getInt();
    if (length < 0 || length > MAX_LENGTH) {
      throw new IllegalArgumentException("a message claims to have " + length + " bytes");
    }
    return new Message(read(length));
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
