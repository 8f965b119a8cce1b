package dev.fence.net.channel;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.time.Duration;

/** Counts the bytes on a socket, and knows when the last ones moved. */
public final class Meter extends ChannelDuplexHandler {
  public long sent;
  public long received;

  /** The host and port that were asked for, if the socket was dialled. */
  public String destination = "a visitor of an exposed port";

  private long lastNanos = System.nanoTime();
  private long lastSentNanos = lastNanos;

  void touch() {
    lastNanos = System.nanoTime();
  }

  void count(long moreSent, long moreReceived) {
    sent += moreSent;
    received += moreReceived;
    touch();
    lastSentNanos = moreSent > 0 ? lastNanos : lastSentNanos;
  }

  Duration sinceSent() {
    return Duration.ofNanos(System.nanoTime() - lastSentNanos);
  }

  Duration silence() {
    return Duration.ofNanos(System.nanoTime() - lastNanos);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    count(0, ((ByteBuf) message).readableBytes());
    context.fireChannelRead(message);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    count(message instanceof ByteBuf bytes ? bytes.readableBytes() : 0, 0);
    var unused = context.write(message, promise);
  }
}
