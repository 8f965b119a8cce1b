package dev.fence.net.channel;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DecoderResultProvider;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.List;
import java.util.function.Predicate;

/**
 * Netty's HTTP codecs, bounded, and taught where HTTP ends: the bytes behind a message that opens a
 * tunnel may arrive in the same packet, and must come out untouched.
 */
public final class HttpCodecs {
  private static final int MAX_LINE = 32 * 1024;
  private static final int MAX_HEADERS = 64 * 1024;
  private static final int MAX_CHUNK = 1024 * 1024;
  private static final int BULK_BYTES = 256 * 1024;

  private HttpCodecs() {}

  public static boolean isMalformed(Object message) {
    return message instanceof DecoderResultProvider decoded && decoded.decoderResult().isFailure();
  }

  public static boolean asksForWebSocket(HttpMessage request) {
    return asksForUpgrade(request)
        && request.headers().contains(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true);
  }

  public static boolean asksForUpgrade(HttpMessage request) {
    return request.headers().contains(HttpHeaderNames.UPGRADE)
        && request
            .headers()
            .containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true);
  }

  private static HttpDecoderConfig limits() {
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(MAX_LINE)
        .setMaxHeaderSize(MAX_HEADERS)
        .setMaxChunkSize(MAX_CHUNK);
  }

  /** Watches decoded messages for the end of the last one. */
  private static final class Cutoff {
    private boolean inLast;
    private boolean reached;

    boolean passedRaw(ByteBuf in, List<Object> out) {
      if (reached) {
        out.add(in.readRetainedSlice(in.readableBytes()));
      }
      return reached;
    }

    void watch(List<Object> decoded, Predicate<HttpMessage> isLast) {
      for (Object message : decoded) {
        inLast |= message instanceof HttpMessage head && isLast.test(head);
        reached |= inLast && message instanceof LastHttpContent;
      }
    }
  }

  /** Decodes requests up to the first that asks for a tunnel or an upgrade. */
  public static final class RequestDecoder extends HttpRequestDecoder {
    private final Cutoff cutoff = new Cutoff();
    private final Predicate<HttpMessage> upgrades;

    /** Makes a decoder that counts only these requests as asking for an upgrade. */
    public RequestDecoder(Predicate<HttpMessage> upgrades) {
      super(limits());
      this.upgrades = upgrades;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
        throws Exception {
      if (!cutoff.passedRaw(in, out)) {
        super.decode(context, in, out);
        cutoff.watch(out, head -> isContentAlwaysEmpty(head) || upgrades.test(head));
      }
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return ((HttpRequest) message).method().equals(HttpMethod.CONNECT);
    }
  }

  /**
   * Decodes responses up to the first that grants a tunnel or an upgrade. It counts a long body
   * itself, so that parts of it can be spliced past.
   */
  public static final class ResponseDecoder extends HttpResponseDecoder {
    private final Cutoff cutoff = new Cutoff();
    private HttpMethod method = HttpMethod.GET;
    private long bulkLeft;

    public ResponseDecoder() {
      super(takingBareLf(limits()));
    }

    /** Clients take lines that end in a bare LF. We pass them on with CRLF. */
    private static HttpDecoderConfig takingBareLf(HttpDecoderConfig config) {
      try {
        return config.setStrictLineParsing(false);
      } catch (NoSuchMethodError olderNettyTakesThemAnyway) {
        return config;
      }
    }

    /** Splices what has come of a long body, but for its last byte, which ends the message. */
    public void splice(PullChannel source, PullChannel target) {
      if (bulkLeft > 1) {
        bulkLeft -= source.spliceTo(target, bulkLeft - 1);
      }
    }

    public void answers(HttpMethod asked) {
      method = asked;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
        throws Exception {
      if (bulkLeft > 0) {
        ByteBuf part = in.readRetainedSlice((int) Math.min(bulkLeft, in.readableBytes()));
        bulkLeft -= part.readableBytes();
        out.add(bulkLeft > 0 ? new DefaultHttpContent(part) : new DefaultLastHttpContent(part));
      } else if (!cutoff.passedRaw(in, out)) {
        super.decode(context, in, out);
        cutoff.watch(out, this::endsHttp);
        if (out.size() == 2 && out.get(0) instanceof HttpMessage head && isBulk(head)) {
          bulkLeft = HttpUtil.getContentLength(head);
          out.remove(1); // Netty was told that there is no body, and has ended the message.
        }
      }
    }

    private boolean isBulk(HttpMessage head) {
      return !isMalformed(head)
          && !isBodiless(head)
          && !head.headers().contains(HttpHeaderNames.TRANSFER_ENCODING)
          && HttpUtil.getContentLength(head, 0L) >= BULK_BYTES;
    }

    private boolean endsHttp(HttpMessage message) {
      int status = ((HttpResponse) message).status().code();
      return status == 101 || (status >= 200 && method.equals(HttpMethod.CONNECT));
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return isBodiless(message) || isBulk(message);
    }

    private boolean isBodiless(HttpMessage message) {
      return method.equals(HttpMethod.HEAD)
          || endsHttp(message)
          || super.isContentAlwaysEmpty(message);
    }
  }

  /** Encodes responses, with no body for {@code HEAD}. */
  public static final class ResponseEncoder extends HttpResponseEncoder {
    private HttpMethod method = HttpMethod.GET;

    public void answers(HttpMethod asked) {
      method = asked;
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpResponse response) {
      return method.equals(HttpMethod.HEAD) || super.isContentAlwaysEmpty(response);
    }
  }
}
