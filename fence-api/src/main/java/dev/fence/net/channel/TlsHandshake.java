package dev.fence.net.channel;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslHandler;
import java.io.EOFException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLEngine;

/** Starts TLS on a wire, as its client or its server. */
public final class TlsHandshake extends ProtocolHandler {
  private final PullChannel wire;
  private final SslHandler layer;
  private final CompletableFuture<String> done = new CompletableFuture<>();

  private TlsHandshake(PullChannel wire, SslHandler layer) {
    this.wire = wire;
    this.layer = layer;
  }

  /**
   * Returns a future of the protocol that ALPN chose, or an empty string. It completes on the event
   * loop, and if it fails the wire is being closed.
   */
  public static CompletableFuture<String> start(
      PullChannel wire, SSLEngine engine, Duration timeout) {
    SslHandler layer = new SslHandler(engine);
    layer.setCumulator(TlsHandshake::onHeap);
    layer.setHandshakeTimeoutMillis(timeout.toMillis());
    TlsHandshake handshake = new TlsHandshake(wire, layer);
    // The listener runs in the middle of decoding, where the pipeline must not change.
    var unused =
        layer
            .handshakeFuture()
            .addListener(over -> wire.channel().eventLoop().execute(handshake::wake));
    wire.attach(handshake);
    wire.useTls(layer);
    handshake.wake();
    return handshake.done;
  }

  /** The JDK decrypts a direct buffer by way of many small copies. */
  private static ByteBuf onHeap(ByteBufAllocator allocator, ByteBuf rest, ByteBuf more) {
    try {
      ByteBuf all = allocator.heapBuffer(rest.readableBytes() + more.readableBytes());
      all.writeBytes(rest).writeBytes(more);
      rest.release();
      return all;
    } finally {
      more.release();
    }
  }

  @Override
  protected void advance() {
    if (done.isDone()) {
      return;
    }
    if (layer.handshakeFuture().isSuccess()) {
      wire.attach(null);
      done.complete(layer.engine().getApplicationProtocol());
    } else if (layer.handshakeFuture().isDone() || wire.isDrained()) {
      abort();
    }
  }

  @Override
  protected void abort() {
    Throwable cause = layer.handshakeFuture().cause();
    done.completeExceptionally(
        cause != null ? cause : new EOFException("the peer closed the connection"));
    wire.finish();
  }
}
