package dev.fence.http.protocol;

import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2MultiplexCodecBuilder;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * One HTTP/2 connection, to a client or to a host, whose streams carry HTTP messages. The successor
 * of this multiplexer takes any socket that Netty did not accept itself for a client's.
 */
@SuppressWarnings("deprecation")
final class Http2Connection extends ProtocolHandler {
  private static final int MAX_HEADERS = 64 * 1024;
  private static final int MAX_FRAME = 64 * 1024;
  private static final int MAX_STREAMS = 256;

  /** What one stream may have waiting. A host is far away, and needs more to stay busy. */
  private static final int CLIENT_WINDOW = 256 * 1024;

  private static final int HOST_WINDOW = 2 << 20;

  /** This many streams may stall before the others on their connection do. */
  private static final int STALLED_STREAMS = 16;

  /** Netty's default of 200 in 30 seconds would cut off a gRPC client that cancels many calls. */
  private static final int MAX_RESETS_PER_SECOND = 10_000;

  private final PullChannel wire;
  private final Http2FrameCodec codec;

  private Http2Connection(PullChannel wire, Http2MultiplexCodecBuilder builder) {
    this.wire = wire;
    codec = builder.gracefulShutdownTimeoutMillis(0).build();
  }

  /** Serves a client, and hands on each stream that it opens. */
  static void serve(PullChannel client, Duration idle, Consumer<PullChannel> streams) {
    ChannelHandler newStreams =
        new ChannelInitializer<>() {
          @Override
          protected void initChannel(Channel stream) {
            stream.pipeline().addLast(StreamCodec.toClient());
            streams.accept(new PullChannel(stream));
          }
        };
    Http2Connection connection =
        new Http2Connection(
            client,
            Http2MultiplexCodecBuilder.forServer(newStreams)
                .initialSettings(settings(CLIENT_WINDOW).maxConcurrentStreams(MAX_STREAMS))
                .decoderEnforceMaxRstFramesPerWindow(MAX_RESETS_PER_SECOND, 1));
    connection.start(CLIENT_WINDOW);
    client.whenIdle(idle, connection::abort);
  }

  static Http2Connection toHost(PullChannel wire) {
    Http2Connection connection =
        new Http2Connection(
            wire,
            Http2MultiplexCodecBuilder.forClient(new NoPushes())
                .initialSettings(settings(HOST_WINDOW).pushEnabled(false))
                .encoderEnforceMaxConcurrentStreams(true));
    connection.start(HOST_WINDOW);
    return connection;
  }

  @ChannelHandler.Sharable
  private static final class NoPushes extends ChannelInboundHandlerAdapter {}

  private static Http2Settings settings(int window) {
    return new Http2Settings()
        .maxHeaderListSize(MAX_HEADERS)
        .maxFrameSize(MAX_FRAME)
        .initialWindowSize(window);
  }

  private void start(int window) {
    wire.attach(this);
    wire.useCodecs(codec);
    wire.send(new DefaultHttp2WindowUpdateFrame(STALLED_STREAMS * window));
    wire.decodeInbox();
  }

  boolean takesStreams() {
    return !wire.hasInputEnded() && !wire.isFinishing() && !codec.connection().goAwayReceived();
  }

  /** On the event loop a stream opens at once. */
  PullChannel openStream(HttpScheme scheme) {
    Channel stream =
        new Http2StreamChannelBootstrap(wire.channel())
            .handler(StreamCodec.toHost(scheme))
            .open()
            .syncUninterruptibly()
            .getNow();
    var unused = stream.closeFuture().addListener(closed -> wake());
    return new PullChannel(stream);
  }

  /** The codec has acted on the connection's own frames, so they are only dropped. */
  @Override
  protected void advance() {
    Object frame;
    while ((frame = wire.poll()) != null) {
      ReferenceCountUtil.release(frame);
    }
    if (wire.isDrained() || (!takesStreams() && codec.connection().numActiveStreams() == 0)) {
      abort();
    }
  }

  @Override
  protected void abort() {
    wire.closeNow();
    wire.finish();
  }
}
