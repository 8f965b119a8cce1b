package dev.fence.net.channel;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DecoderResultProvider;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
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

  private HttpCodecs() {}

  public static boolean isMalformed(Object message) {
    return message instanceof DecoderResultProvider decoded && decoded.decoderResult().isFailure();
  }

  public static boolean asksForUpgrade(HttpMessage request) {
    return request.headers().contains(HttpHeaderNames.UPGRADE)
        && request
            .headers()
            .containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true);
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

    public RequestDecoder() {
      super(MAX_LINE, MAX_HEADERS, MAX_CHUNK);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
        throws Exception {
      if (!cutoff.passedRaw(in, out)) {
        super.decode(context, in, out);
        cutoff.watch(out, head -> isContentAlwaysEmpty(head) || asksForUpgrade(head));
      }
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return ((HttpRequest) message).method().equals(HttpMethod.CONNECT);
    }
  }

  /** Decodes responses up to the first that grants a tunnel or an upgrade. */
  public static final class ResponseDecoder extends HttpResponseDecoder {
    private final Cutoff cutoff = new Cutoff();
    private HttpMethod method = HttpMethod.GET;

    public ResponseDecoder() {
      super(MAX_LINE, MAX_HEADERS, MAX_CHUNK);
    }

    public void answers(HttpMethod asked) {
      method = asked;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
        throws Exception {
      if (!cutoff.passedRaw(in, out)) {
        super.decode(context, in, out);
        cutoff.watch(out, this::endsHttp);
      }
    }

    private boolean endsHttp(HttpMessage message) {
      int status = ((HttpResponse) message).status().code();
      return status == 101 || (status >= 200 && method.equals(HttpMethod.CONNECT));
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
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
