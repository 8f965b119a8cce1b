package dev.fence.net;

import dev.fence.SandboxException;
import dev.fence.net.channel.Timeouts;
import dev.fence.net.channel.Transport;
import dev.fence.net.dial.Lookups;
import dev.fence.spi.Egress;
import dev.fence.task.Log;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.InternetProtocolFamily;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A gateway behind listeners on 127.0.0.1, each of which serves both HTTP and SOCKS5 clients. */
public final class LoopbackProxy implements AutoCloseable {
  private static final Log LOG = Log.of(LoopbackProxy.class);

  private static final Transport NIO =
      new Transport(threads -> new NioEventLoopGroup(1, threads), NioSocketChannel::new, null);
  private static final int BACKLOG = 4096;

  private final ConnectionBroker gateway;
  private final List<Channel> listeners = new CopyOnWriteArrayList<>();
  private final int httpPort;
  private final int socksPort;

  LoopbackProxy(
      Egress egress,
      Timeouts timeouts,
      Function<String, List<InetAddress>> resolver,
      int httpPort,
      int socksPort) {
    gateway = new ConnectionBroker(NIO, egress, timeouts, resolver);
    try {
      this.httpPort = listen(httpPort);
      this.socksPort = socksPort == httpPort ? this.httpPort : listen(socksPort);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  /**
   * Starts to listen. Port 0 stands for a free one, and equal ports share one listener.
   *
   * @throws SandboxException if a port cannot be had
   */
  public static LoopbackProxy start(Egress egress, int httpPort, int socksPort) {
    return new LoopbackProxy(egress, Timeouts.DEFAULT, Lookups::system, httpPort, socksPort);
  }

  /** Starts to listen on one port, as {@link #start(Egress, int, int)} does. */
  public static LoopbackProxy start(Egress egress, Timeouts timeouts, int port) {
    return new LoopbackProxy(egress, timeouts, Lookups::system, port, port);
  }

  private int listen(int port) {
    NioServerSocketChannel listener =
        new NioServerSocketChannel(SelectorProvider.provider(), InternetProtocolFamily.IPv4);
    listener.config().setBacklog(BACKLOG);
    listener.pipeline().addLast(new Acceptor());
    gateway.loop().register(listener).syncUninterruptibly();
    listeners.add(listener);
    ChannelFuture bound =
        listener.bind(new InetSocketAddress("127.0.0.1", port)).awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The proxy cannot listen on 127.0.0.1:%d (%s). Free that port, or choose another."
              .formatted(port, bound.cause().getMessage()),
          bound.cause());
    }
    gateway.listensOn(listener.localAddress().getPort());
    return listener.localAddress().getPort();
  }

  /** Returns the port for HTTP clients. */
  public int httpPort() {
    return httpPort;
  }

  /** Returns the port for SOCKS5 clients. */
  public int socksPort() {
    return socksPort;
  }

  /** Stops listening, and closes as {@link ConnectionBroker#close} does. */
  @Override
  public synchronized void close() {
    if (!listeners.isEmpty()) {
      listeners.forEach(listener -> listener.close().awaitUninterruptibly());
      listeners.clear();
      // The JDK frees a closed channel's port only when its selector next runs.
      gateway.loop().schedule(() -> {}, 1, TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }
    gateway.close();
  }

  private final class Acceptor extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object client) {
      gateway.serveProxyClient((SocketChannel) client);
    }

    /** Out of descriptors, accepting fails again at once, so it pauses. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      LOG.warn("The proxy could not accept a client", cause);
      context.channel().config().setAutoRead(false);
      var unused =
          context
              .executor()
              .schedule(() -> context.channel().config().setAutoRead(true), 1, TimeUnit.SECONDS);
    }
  }
}
