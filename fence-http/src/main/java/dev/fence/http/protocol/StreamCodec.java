package dev.fence.http.protocol;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.DefaultHttp2ResetFrame;
import io.netty.handler.codec.http2.Http2DataFrame;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.handler.codec.http2.HttpConversionUtil;
import io.netty.handler.codec.http2.HttpConversionUtil.ExtensionHeaderNames;
import io.netty.util.ReferenceCountUtil;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Translates between the frames of a stream and HTTP/1.1's messages: always a head, and then
 * content. Netty's own codec cannot end a stream with a head that comes by itself, and gRPC needs
 * that for its errors. Here a head that ends its stream has the length 0.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The last write of a message carries its promise.
final class StreamCodec extends ChannelDuplexHandler {
  private static final Set<HttpMethod> WITH_BODY =
      Set.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH);

  /** Null on a client's stream. */
  private final @Nullable HttpScheme scheme;

  private boolean headRead;
  private boolean inputEnded;
  private boolean bodyFollows;
  private boolean outputEnded;

  private StreamCodec(@Nullable HttpScheme scheme) {
    this.scheme = scheme;
  }

  static StreamCodec toClient() {
    return new StreamCodec(null);
  }

  static StreamCodec toHost(HttpScheme scheme) {
    return new StreamCodec(scheme);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object frame) throws Http2Exception {
    if (frame instanceof Http2DataFrame data) {
      inputEnded = data.isEndStream();
      context.fireChannelRead(
          inputEnded
              ? new DefaultLastHttpContent(data.content())
              : new DefaultHttpContent(data.content()));
    } else if (frame instanceof Http2HeadersFrame headers) {
      inputEnded = headers.isEndStream();
      if (headRead) {
        LastHttpContent last = new DefaultLastHttpContent();
        HttpConversionUtil.addHttp2ToHttpHeaders(
            0, headers.headers(), last.trailingHeaders(), HttpVersion.HTTP_1_1, true, false);
        context.fireChannelRead(last);
      } else {
        readHead(context, headers.headers());
      }
    } else {
      ReferenceCountUtil.release(frame);
    }
  }

  private void readHead(ChannelHandlerContext context, Http2Headers headers) throws Http2Exception {
    HttpMessage head =
        scheme == null
            ? HttpConversionUtil.toHttpRequest(0, headers, true)
            : HttpConversionUtil.toHttpResponse(0, headers, true);
    for (ExtensionHeaderNames name : ExtensionHeaderNames.values()) {
      head.headers().remove(name.text());
    }
    headRead = !isInterim(head);
    if (headRead && !HttpUtil.isContentLengthSet(head)) {
      if (!inputEnded) {
        HttpUtil.setTransferEncodingChunked(head, true);
      } else if (!(head instanceof HttpRequest request) || WITH_BODY.contains(request.method())) {
        HttpUtil.setContentLength(head, 0);
      }
    }
    context.fireChannelRead(head);
    if (inputEnded || !headRead) {
      context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
    }
  }

  private static boolean isInterim(HttpMessage head) {
    return head instanceof HttpResponse response
        && response.status().codeClass() == HttpStatusClass.INFORMATIONAL;
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (message instanceof HttpMessage head) {
      writeHead(context, head, message instanceof HttpContent ? context.newPromise() : promise);
    }
    if (!(message instanceof HttpContent content)) {
      return;
    }
    if (!bodyFollows) {
      content.release();
      promise.setSuccess();
    } else if (content instanceof LastHttpContent last && !last.trailingHeaders().isEmpty()) {
      outputEnded = true;
      if (last.content().isReadable()) {
        context.write(new DefaultHttp2DataFrame(last.content().retain()));
      }
      Http2Headers trailers = HttpConversionUtil.toHttp2Headers(last.trailingHeaders(), true);
      last.release();
      context.write(new DefaultHttp2HeadersFrame(trailers, true), promise);
    } else {
      outputEnded = content instanceof LastHttpContent;
      context.write(new DefaultHttp2DataFrame(content.content(), outputEnded), promise);
    }
  }

  private void writeHead(ChannelHandlerContext context, HttpMessage head, ChannelPromise promise) {
    long length = HttpUtil.getContentLength(head, head instanceof HttpRequest ? 0L : -1L);
    outputEnded = !isInterim(head) && length == 0 && !HttpUtil.isTransferEncodingChunked(head);
    bodyFollows = !isInterim(head) && !outputEnded;
    if (scheme != null) {
      head.headers().set(ExtensionHeaderNames.SCHEME.text(), scheme.name());
    } else if (head.headers().contains("grpc-status") || isBodiless((HttpResponse) head)) {
      head.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
    }
    Http2Headers headers = HttpConversionUtil.toHttp2Headers(head, true);
    context.write(new DefaultHttp2HeadersFrame(headers, outputEnded), promise);
  }

  private static boolean isBodiless(HttpResponse head) {
    return head.status().code() == 204 || head.status().code() == 304;
  }

  /** A client that is still sending must not take a whole response for a cancelled one. */
  @Override
  public void close(ChannelHandlerContext context, ChannelPromise promise) {
    if (scheme == null && outputEnded && !inputEnded && context.channel().isActive()) {
      inputEnded = true;
      context.writeAndFlush(new DefaultHttp2ResetFrame(Http2Error.NO_ERROR));
    }
    context.close(promise);
  }
}
