package dev.fence.http.secret;

import static java.util.Objects.requireNonNull;

import dev.fence.http.body.ContentCoding;
import dev.fence.http.body.FilteredEnd;
import dev.fence.http.body.Replacer;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.ServerEnd;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One exchange with a secret's host: values go into the request, and out of the response. */
final class SecretEnd extends FilteredEnd {
  /**
   * The first is about the whole body, and the others about each message. A gRPC host answers a
   * compressed request in kind, whatever the client says that it accepts.
   */
  private static final List<String> CODINGS =
      List.of("Content-Encoding", "grpc-encoding", "connect-content-encoding");

  private final Map<String, String> values;
  private final Secrets secrets;
  private boolean headOnly;
  private @Nullable BodyScrubber body;
  private ContentCoding.@Nullable Decoder decoder;

  /** A compressed part that is being decoded in slices. */
  private @Nullable HttpContent pending;

  /**
   * Starts.
   *
   * @param values by placeholder
   */
  SecretEnd(ServerEnd next, Map<String, String> values, Secrets secrets) {
    super(next);
    this.values = values;
    this.secrets = secrets;
  }

  @Override
  public void queue(Object message) {
    if (message instanceof HttpRequest request) {
      headOnly = request.method().equals(HttpMethod.HEAD);
      askForReadableAnswer(request);
      values.forEach((placeholder, value) -> Injection.replace(request, placeholder, value));
    }
    next.queue(message);
  }

  private static void askForReadableAnswer(HttpRequest request) {
    HttpHeaders headers = request.headers();
    ContentCoding.acceptOnlyKnown(headers);
    headers.remove("grpc-accept-encoding").remove("connect-accept-encoding");
    headers.remove(HttpHeaderNames.SEC_WEBSOCKET_EXTENSIONS);
    if (!HttpCodecs.asksForWebSocket(request)) {
      headers.remove(HttpHeaderNames.UPGRADE);
    }
    if (!headers.containsValue(HttpHeaderNames.TE, "trailers", true)) {
      headers.remove(HttpHeaderNames.TE);
    } else {
      headers.set(HttpHeaderNames.TE, "trailers");
    }
  }

  @Override
  public @Nullable Object poll() {
    Object message = pending != null ? pending : next.poll();
    if (message == null || HttpCodecs.isMalformed(message)) {
      return message;
    }
    return message instanceof HttpResponse head ? scrub(head) : scrub((HttpContent) message);
  }

  private HttpResponse scrub(HttpResponse head) {
    Replacer scrubber = secrets.scrubber();
    int code = head.status().code();
    head.setStatus(
        HttpResponseStatus.valueOf(code, scrubber.replace(head.status().reasonPhrase())));
    HttpHeaders headers = head.headers();
    Injection.rewrite(headers, scrubber::replace, scrubber::replace);
    body = new BodyScrubber(scrubber, headers.get(HttpHeaderNames.CONTENT_TYPE, ""));
    if (headOnly
        || code < 200
        || code == 204
        || code == 304
        || HttpUtil.getContentLength(head, -1L) == 0) {
      return head;
    }
    decoder = takeCoding(headers);
    if (HttpUtil.isContentLengthSet(head) && (decoder != null || !body.keepsLength())) {
      HttpUtil.setTransferEncodingChunked(head, true);
    }
    return head;
  }

  /** Returns what makes the body readable, and removes the header that says that it is not. */
  private static ContentCoding.@Nullable Decoder takeCoding(HttpHeaders headers) {
    String transfer = String.join(",", headers.getAll(HttpHeaderNames.TRANSFER_ENCODING));
    if (!transfer.isEmpty() && !transfer.equalsIgnoreCase("chunked")) {
      throw unreadable("Transfer-Encoding", transfer);
    }
    Supplier<ContentCoding.Decoder> found = null;
    for (String header : CODINGS) {
      String names = String.join(",", headers.getAll(header));
      ContentCoding coding = ContentCoding.named(names);
      if (coding != ContentCoding.IDENTITY) {
        boolean whole = header.equals(CODINGS.get(0));
        if (found != null || !(whole ? coding.isCompressed() : coding == ContentCoding.GZIP)) {
          throw unreadable(header, names);
        }
        found = whole ? coding::decoder : ContentCoding.Decoder::ofMessages;
        headers.remove(header);
      }
    }
    return found == null ? null : found.get();
  }

  private static HttpFailure unreadable(String header, String value) {
    return HttpFailure.badGateway(
        "the response cannot be checked for secrets, since it has the " + header + " " + value);
  }

  private HttpContent scrub(HttpContent content) {
    ByteBuf bytes = content.content();
    pending = null;
    if (decoder != null) {
      int count = Math.min(ContentCoding.SAFE_INPUT, bytes.readableBytes());
      pending = content;
      bytes = decoder.decode(bytes.readRetainedSlice(count));
      if (!content.content().isReadable()) {
        pending = null;
        content.release();
      }
    }
    BodyScrubber scrubbing = requireNonNull(body);
    if (pending != null || !(content instanceof LastHttpContent last)) {
      return new DefaultHttpContent(scrubbing.next(bytes, false));
    }
    LastHttpContent end = new DefaultLastHttpContent(scrubbing.next(bytes, true));
    Replacer scrubber = secrets.scrubber();
    Injection.rewrite(
        end.trailingHeaders().add(last.trailingHeaders()), scrubber::replace, scrubber::replace);
    return end;
  }

  @Override
  public boolean isDrained() {
    return pending == null && next.isDrained();
  }

  @Override
  public void upgrade(PullChannel client, Duration idle) {
    WebSocketScrubber.join(client, next.upgradedWire(), secrets.scrubber(), idle);
  }

  @Override
  public void release(Release how) {
    ReferenceCountUtil.release(pending);
    pending = null;
    if (decoder != null) {
      decoder.close();
    }
    next.release(how);
  }
}
