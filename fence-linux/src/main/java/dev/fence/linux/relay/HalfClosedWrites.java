package dev.fence.linux.relay;

import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.concurrent.Future;

/**
 * Keeps a socket writable after its peer has finished sending. From 4.2.13 on, Netty takes such a
 * socket out of epoll and fails to put it back, which cuts off the first write that has to wait. A
 * channel that has just been registered does not have that fault.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Adding a listener returns the same future.
final class HalfClosedWrites extends ChannelDuplexHandler {
  private static final boolean NEEDED = isNetty42();

  private boolean inputEnded;
  private boolean renewing;

  private HalfClosedWrites() {}

  /** Returns the channel, mended if this Netty needs that. */
  static EpollSocketChannel mend(EpollSocketChannel channel) {
    if (NEEDED) {
      channel.pipeline().addFirst(new HalfClosedWrites());
    }
    return channel;
  }

  /** Netty's own record of its version does not survive shading. */
  private static boolean isNetty42() {
    return Channel.class.getResource("IoHandler.class") != null;
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      inputEnded = true;
      // A flush that pauses for other channels would leave epoll too.
      context.channel().config().setWriteSpinCount(Integer.MAX_VALUE);
    }
    context.fireUserEventTriggered(event);
  }

  @Override
  public void read(ChannelHandlerContext context) {
    if (!inputEnded) {
      context.read();
    }
  }

  @Override
  public void flush(ChannelHandlerContext context) {
    if (!inputEnded || !context.channel().isOpen()) {
      context.flush();
    } else if (!renewing) {
      renewing = true;
      context.deregister().addListener(left -> register(context));
    }
  }

  private void register(ChannelHandlerContext context) {
    Channel channel = context.channel();
    channel.eventLoop().register(channel).addListener(joined -> resume(context, joined));
  }

  private void resume(ChannelHandlerContext context, Future<?> registration) {
    renewing = false;
    if (registration.isSuccess()) {
      context.flush();
    } else {
      context.fireChannelUnregistered();
    }
  }

  /** The handlers above take this for the end of the connection. */
  @Override
  public void channelUnregistered(ChannelHandlerContext context) {
    if (!renewing || !context.channel().isOpen()) {
      context.fireChannelUnregistered();
    }
  }
}
