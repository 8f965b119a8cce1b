package dev.fence.linux.relay;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The build runs this on Netty 4.2 as well. */
@EnabledOnOs(OS.LINUX)
final class HalfClosedWritesTest {
  private static final int MORE_THAN_A_SOCKET_HOLDS = 32 << 20;

  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

  private final class Recorder extends ChannelInboundHandlerAdapter {
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof ChannelInputShutdownEvent) {
        events.add("input ended");
      }
    }

    @Override
    public void channelUnregistered(ChannelHandlerContext context) {
      events.add("gone");
    }
  }

  @Test
  void writesThatMustWaitArriveAfterThePeerHasFinished() throws Exception {
    EventLoopGroup loop = new EpollEventLoopGroup(1);
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      EpollSocketChannel channel = HalfClosedWrites.mend(new EpollSocketChannel());
      channel.config().setAllowHalfClosure(true);
      channel.pipeline().addLast(new Recorder());
      loop.register(channel).sync().channel().connect(server.getLocalSocketAddress()).sync();
      try (Socket peer = server.accept()) {
        peer.setSoTimeout(30_000);
        peer.shutdownOutput();
        assertThat(events.poll(30, SECONDS)).isEqualTo("input ended");

        for (int round = 0; round < 3; round++) {
          ChannelFuture write =
              channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[MORE_THAN_A_SOCKET_HOLDS]));
          Thread.sleep(50); // so that the socket fills
          peer.getInputStream().skipNBytes(MORE_THAN_A_SOCKET_HOLDS);
          assertThat(write.await().cause()).isNull();
        }
        assertThat(events).isEmpty();

        channel.close().sync();
        assertThat(events.poll(30, SECONDS)).isEqualTo("gone");
      }
    } finally {
      loop.shutdownGracefully(0, 0, SECONDS).sync();
    }
  }
}
