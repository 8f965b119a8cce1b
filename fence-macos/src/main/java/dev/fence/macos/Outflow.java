package dev.fence.macos;

import dev.fence.task.Background;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * An output pipe of a command that ends when the command has. A process that got away from the tree
 * may hold the other end for ever, and must not hold the caller with it.
 */
final class Outflow extends InputStream {
  private static final Duration GRACE = Duration.ofSeconds(3);

  private final InputStream pipe;
  private final CompletableFuture<?> ended;
  private volatile CompletableFuture<?> waiting = new CompletableFuture<>();
  private volatile boolean abandoned;

  Outflow(InputStream pipe, CompletableFuture<?> ended) {
    this.pipe = pipe;
    this.ended = ended;
    var unused = ended.thenRun(() -> waiting.complete(null));
  }

  @Override
  public int read() throws IOException {
    byte[] single = new byte[1];
    return read(single, 0, 1) == 1 ? Byte.toUnsignedInt(single[0]) : -1;
  }

  @Override
  public synchronized int read(byte[] buffer, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, buffer.length);
    if (abandoned) {
      return -1;
    }
    if (length == 0 || pipe.available() > 0) {
      return pipe.read(buffer, offset, length);
    }
    int first = awaitByte();
    if (first < 0) {
      return -1;
    }
    buffer[offset] = (byte) first;
    return 1 + pipe.read(buffer, offset + 1, Math.min(length - 1, pipe.available()));
  }

  private int awaitByte() throws IOException {
    CompletableFuture<Integer> next = new CompletableFuture<>();
    CompletableFuture<?> woken = new CompletableFuture<>();
    waiting = woken;
    Background.run(
        () -> {
          try {
            next.complete(pipe.read());
          } catch (IOException e) {
            next.completeExceptionally(e);
          }
          woken.complete(null);
        });
    if (!ended.isDone()) {
      woken.join();
    }
    if (!Waiting.atMost(GRACE, next)) {
      abandoned = true;
      return -1;
    }
    try {
      return next.join();
    } catch (CompletionException e) {
      throw new IOException(e.getCause());
    }
  }

  @Override
  public int available() throws IOException {
    return abandoned ? 0 : pipe.available();
  }

  @Override
  public void close() throws IOException {
    // The JDK's close waits for a read that is under way.
    if (!abandoned) {
      pipe.close();
    }
  }
}
