package dev.fence.net.channel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One socket or HTTP/2 stream, from which a {@link ProtocolHandler} pulls messages. It is read only
 * while its inbox is empty, so a session that takes no more than it can pass on has back-pressure.
 * Used on the event loop alone.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed close or shutdown leaves nothing to do.
public final class PullChannel extends ChannelInboundHandlerAdapter {
  private static final int MAX_READ = 512 * 1024;
  private static final long LINGER_SECONDS = 2;

  /** Netty's 64 KB would cut what is encrypted or framed here into too many small writes. */
  private static final WriteBufferWaterMark BATCH = new WriteBufferWaterMark(128 << 10, 256 << 10);

  /** What is to happen once everything has been written. */
  private enum Ending {
    NONE,
    HALF_CLOSE,
    CLOSE,
    RESET
  }

  private final Channel channel;
  private final @Nullable Splicer splicer;
  private final Meter meter = new Meter();
  private final Queue<Object> inbox = new ArrayDeque<>();
  private final List<ChannelHandler> codecs = new ArrayList<>();
  private @Nullable SslHandler tls;
  private @Nullable ProtocolHandler session;
  private @Nullable Future<?> timer;
  private Ending ending = Ending.NONE;
  private Ending reached = Ending.NONE;
  private int unwritten;
  private boolean inputEnded;
  private boolean failed;

  PullChannel(SocketChannel channel, @Nullable Splicer splicer) {
    this.splicer = splicer;
    this.channel = channel;
    channel.config().setAutoRead(false).setAllowHalfClosure(true).setConnectTimeoutMillis(0);
    // After a failed write, what the peer sent before it left is still to be read.
    channel.config().setAutoClose(false);
    channel
        .config()
        .setRecvByteBufAllocator(
            new AdaptiveRecvByteBufAllocator(1024, 16 * 1024, MAX_READ).maxMessagesPerRead(1));
    trySet(ChannelOption.TCP_NODELAY, true);
    trySet(ChannelOption.SO_KEEPALIVE, true);
    channel.pipeline().addLast(meter, this);
  }

  /** Wraps a stream of an HTTP/2 connection. */
  public PullChannel(Channel stream) {
    splicer = null;
    channel = stream;
    stream.config().setAutoRead(false).setWriteBufferWaterMark(BATCH);
    stream.pipeline().addLast(this);
  }

  public Channel channel() {
    return channel;
  }

  public Meter meter() {
    return meter;
  }

  /** Hands the wire to a session, and starts reading. The caller wakes the session. */
  public void attach(@Nullable ProtocolHandler next) {
    session = next;
    cancelTimer();
    regulate();
  }

  /** Puts codecs between the socket and the session, in place of those there now. */
  public void useCodecs(ChannelHandler... added) {
    codecs.stream()
        .filter(codec -> channel.pipeline().context(codec) != null)
        .forEach(channel.pipeline()::remove);
    codecs.clear();
    ChannelHandlerContext own = channel.pipeline().context(this);
    if (own != null) {
      for (ChannelHandler codec : added) {
        channel.pipeline().addBefore(own.name(), null, codec);
        codecs.add(codec);
      }
    }
  }

  /** Puts TLS beneath all codecs, for good. The bytes in the inbox are its first. */
  void useTls(SslHandler layer) {
    useCodecs();
    ChannelHandlerContext below = channel.pipeline().context(meter);
    if (below != null) {
      channel.pipeline().addAfter(below.name(), null, layer);
      tls = layer;
      channel.config().setWriteBufferWaterMark(BATCH);
      layer.sslCloseFuture().addListener(closed -> endedByTls(layer, closed));
      replayInbox(below);
    }
  }

  /** A peer may say that it has finished, and keep its socket open until we say so too. */
  private void endedByTls(SslHandler layer, Future<?> closed) {
    ChannelHandlerContext above = channel.pipeline().context(layer);
    if (closed.isSuccess() && above != null) {
      above
          .executor()
          .execute(() -> above.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE));
    }
  }

  /** Passes the bytes in the inbox through the codecs that were added after they came. */
  public void decodeInbox() {
    ChannelHandlerContext below = channel.pipeline().context(tls != null ? tls : meter);
    if (below != null) {
      replayInbox(below);
    }
  }

  private void replayInbox(ChannelHandlerContext below) {
    List<Object> raw = List.copyOf(inbox);
    inbox.clear();
    raw.forEach(below::fireChannelRead);
    below.fireChannelReadComplete();
  }

  /** Returns up to this many of the next bytes, as Latin-1, and reads on while there are fewer. */
  public String lookAhead(int count) {
    StringBuilder text = new StringBuilder();
    for (Object message : inbox) {
      ByteBuf bytes = (ByteBuf) message;
      int wanted = Math.min(count - text.length(), bytes.readableBytes());
      text.append(bytes.toString(bytes.readerIndex(), wanted, ISO_8859_1));
    }
    if (text.length() < count && !inputEnded) {
      channel.read();
    }
    return text.toString();
  }

  /** Returns whether the peer will send nothing beyond what is in the inbox. */
  public boolean hasInputEnded() {
    return inputEnded;
  }

  public @Nullable Object peek() {
    return inbox.peek();
  }

  /** Takes the next message, which the caller then sends on or releases. */
  public @Nullable Object poll() {
    Object message = inbox.poll();
    if (message != null && inbox.isEmpty()) {
      // The peer was not silent while we did not read.
      meter.touch();
      regulate();
    }
    return message;
  }

  public long bytesInInbox() {
    return inbox.stream().mapToLong(m -> m instanceof ByteBuf b ? b.readableBytes() : 0).sum();
  }

  /** Returns whether no message will ever come again. */
  public boolean isDrained() {
    return inputEnded && inbox.isEmpty();
  }

  /** Returns whether the connection broke, as opposed to being ended by the peer. */
  public boolean hasFailed() {
    return failed;
  }

  boolean hasUnwritten() {
    return unwritten > 0;
  }

  /** Returns whether it is sent to and read from no longer. */
  public boolean isFinishing() {
    return ending.compareTo(Ending.CLOSE) >= 0;
  }

  public boolean canTake() {
    return failed || channel.isWritable();
  }

  public void send(Object message) {
    queue(message);
    flush();
  }

  /** Sends with the next {@link #flush}, or sooner if much has been queued. */
  public void queue(Object message) {
    if (failed || ending != Ending.NONE) {
      ReferenceCountUtil.release(message);
      return;
    }
    unwritten++;
    channel.write(message).addListener(this::written);
    if (!channel.isWritable()) {
      channel.flush();
    }
  }

  public void flush() {
    if (hasUnwritten()) {
      channel.flush();
    }
  }

  /**
   * Passes what this socket has now straight to another and past the codecs of both, unless that
   * would overtake anything. Returns how many bytes left this socket.
   */
  public long spliceTo(PullChannel target, long limit) {
    boolean idle = inbox.isEmpty() && !inputEnded && !target.hasUnwritten();
    if (splicer == null || !idle || !isBare() || !target.isBare() || target.ending != Ending.NONE) {
      return 0;
    }
    Splicer.Moved moved = splicer.move(channel, target.channel, limit);
    long taken = moved.written() + moved.rest().readableBytes();
    meter.count(0, taken);
    target.meter.count(moved.written(), 0);
    if (moved.rest().isReadable()) {
      target.send(moved.rest());
    }
    if (moved.sourceBroke()) {
      fail();
    }
    return taken;
  }

  private boolean isBare() {
    return channel instanceof SocketChannel && tls == null && !failed && channel.isOpen();
  }

  private void fail() {
    failed = true;
    closeAtOnce();
  }

  private void written(Future<?> write) {
    unwritten--;
    failed |= !write.isSuccess();
    end(ending);
    if (failed) {
      changed();
    }
  }

  /** Tells the peer, after all that was sent, that nothing follows. */
  void endOutput() {
    end(Ending.HALF_CLOSE);
  }

  /**
   * Closes after all that was sent. Input is discarded for a moment longer, because closing over
   * unread input resets the connection, and the peer might lose our last words.
   */
  public void finish() {
    end(Ending.CLOSE);
  }

  /** Resets the connection after all that was sent, so that the peer sees no orderly end. */
  public void reset() {
    end(Ending.RESET);
  }

  /** Closes at once, with a reset if that loses data. */
  public void closeNow() {
    if (hasUnwritten()) {
      trySet(ChannelOption.SO_LINGER, 0);
    }
    closeAtOnce();
  }

  /** TLS and HTTP/2 would first take their leave, which waits for the peer and looks orderly. */
  private void closeAtOnce() {
    ChannelHandlerContext lowest = channel.pipeline().context(meter);
    if (lowest != null) {
      lowest.close();
    } else {
      channel.close();
    }
  }

  private void end(Ending wanted) {
    if (wanted.compareTo(ending) > 0) {
      flush();
      ending = wanted;
      if (isFinishing()) {
        inbox.forEach(ReferenceCountUtil::release);
        inbox.clear();
        attach(null);
      }
    }
    if (hasUnwritten() || ending == Ending.NONE) {
      return;
    }
    if (ending == Ending.RESET) {
      trySet(ChannelOption.SO_LINGER, 0);
      closeAtOnce();
    } else if (!(channel instanceof SocketChannel socket)
        || (ending == Ending.CLOSE && (inputEnded || failed))) {
      channel.close();
    } else if (ending != reached) {
      reached = ending;
      if (tls == null) {
        socket.shutdownOutput();
      } else {
        tls.closeOutbound().addListener(said -> socket.shutdownOutput());
      }
      if (ending == Ending.CLOSE) {
        setTimer(Duration.ofSeconds(LINGER_SECONDS), channel::close);
      }
    }
  }

  /** Replaces the wire's one timer, which a change of session or closing cancels. */
  public void setTimer(Duration delay, Runnable action) {
    cancelTimer();
    if (channel.isOpen()) {
      timer = channel.eventLoop().schedule(action, delay.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** Sets the timer to go off once nothing has moved for this long. Zero only cancels it. */
  public void whenIdle(Duration limit, Runnable action) {
    cancelTimer();
    if (!limit.isZero()) {
      meter.touch();
      checkIdle(limit, action);
    }
  }

  private void checkIdle(Duration limit, Runnable action) {
    Duration left = limit.minus(meter.silence());
    setTimer(left, left.isNegative() ? action : () -> checkIdle(limit, action));
  }

  public void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private <T> void trySet(ChannelOption<T> option, T value) {
    try {
      if (channel.isOpen()) {
        channel.config().setOption(option, value);
      }
    } catch (ChannelException ignored) {
      // Some systems refuse options once the peer has reset the connection; reading will tell.
    }
  }

  private void regulate() {
    boolean wanted = session != null || isFinishing();
    channel.config().setAutoRead(wanted && inbox.isEmpty() && !inputEnded);
  }

  private void changed() {
    if (session != null) {
      session.wake();
    }
    end(ending);
    regulate();
  }

  /**
   * Epoll reads a socket dry when its peer hangs up, asked or not, so this takes whatever comes.
   */
  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (isFinishing()) {
      ReferenceCountUtil.release(message);
    } else {
      inbox.add(message);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    changed();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (channel.isWritable()) {
      changed();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      inputEnded = true;
      changed();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    fail();
  }

  @Override
  public void channelUnregistered(ChannelHandlerContext context) {
    failed = true;
    inputEnded = true;
    cancelTimer();
    changed();
  }
}
