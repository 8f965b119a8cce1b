package dev.fence.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.time.Duration;

/** Counts the bytes on a socket, and knows when the last ones moved. */
final class Meter extends ChannelDuplexHandler {
  long sent;
  long received;
  private long lastNanos = System.nanoTime();

  void touch() {
    lastNanos = System.nanoTime();
  }

  Duration silence() {
    return Duration.ofNanos(System.nanoTime() - lastNanos);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    received += ((ByteBuf) message).readableBytes();
    touch();
    context.fireChannelRead(message);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    sent += message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
    touch();
    var unused = context.write(message, promise);
  }
}
