package dev.fence.http.secret;

import dev.fence.http.body.Replacer;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.channel.Tunnel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameEncoder;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.time.Duration;

/** Takes secrets out of a host's WebSocket frames. The client's frames pass as they are. */
final class WebSocketScrubber extends ChannelInboundHandlerAdapter {
  private static final int MAX_FRAME = 64 << 20;

  private final Replacer.Pass messages;
  private final Replacer.Pass controls;

  private WebSocketScrubber(Replacer scrubber) {
    messages = scrubber.pass();
    // A control frame may come between the fragments of a message, and has room for 125 bytes.
    controls = scrubber.withSameLengths().pass();
  }

  static void join(PullChannel client, PullChannel server, Replacer scrubber, Duration idle) {
    WebSocketDecoderConfig config =
        WebSocketDecoderConfig.newBuilder()
            .expectMaskedFrames(false)
            .maxFramePayloadLength(MAX_FRAME)
            .closeOnProtocolViolation(false)
            .build();
    client.attach(null);
    server.attach(null);
    client.useCodecs(new WebSocket13FrameEncoder(false));
    server.useCodecs(new WebSocket13FrameDecoder(config), new WebSocketScrubber(scrubber));
    server.decodeInbox();
    Tunnel.joinThroughCodecs(client, server, idle);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    WebSocketFrame frame = (WebSocketFrame) message;
    boolean data =
        frame instanceof TextWebSocketFrame
            || frame instanceof BinaryWebSocketFrame
            || frame instanceof ContinuationWebSocketFrame;
    Replacer.Pass pass = data ? messages : controls;
    context.fireChannelRead(frame.replace(pass.next(frame.content(), frame.isFinalFragment())));
  }
}
