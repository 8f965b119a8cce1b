package dev.fence.http.har;

import dev.fence.http.body.ContentCoding;
import dev.fence.http.body.Spool;
import dev.fence.net.channel.ProtocolHandler;
import dev.fence.net.channel.PullChannel;
import dev.fence.net.http.HttpFailure;
import dev.fence.net.http.ServerEnd;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Plays the server in one exchange: takes the whole request, and gives a recorded response. */
final class ReplayEnd implements ServerEnd {
  private static final int PART = 64 * 1024;

  private final HttpRequest request;
  private final BodyDigest digests;
  private final Function<String, ReplayEntry> answers;
  private final Spool spool = new Spool();
  private final Spool.Body received = spool.newBody();
  private final Queue<Object> interim = new ArrayDeque<>();
  private @Nullable ReplayEntry entry;
  private InputStream body = InputStream.nullInputStream();
  private boolean asked;
  private boolean over;

  /**
   * Starts.
   *
   * @param answers finds the entry for the digest of the body, or throws an {@link HttpFailure}
   */
  ReplayEnd(HttpRequest request, BodyDigest digests, Function<String, ReplayEntry> answers) {
    this.request = request;
    this.digests = digests;
    this.answers = answers;
    if (HttpUtil.is100ContinueExpected(request)) {
      interim.add(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE));
      interim.add(LastHttpContent.EMPTY_LAST_CONTENT);
    }
  }

  @Override
  public void queue(Object message) {
    if (message instanceof HttpContent content) {
      byte[] bytes = ByteBufUtil.getBytes(content.content());
      content.release();
      received.append(bytes);
      asked = content instanceof LastHttpContent;
    }
  }

  @Override
  public @Nullable Object poll() {
    if (!interim.isEmpty() || !asked || over) {
      return interim.poll();
    }
    try {
      if (entry != null) {
        return nextPart(entry);
      }
      entry = answers.apply(digest());
      body = entry.body().open();
      return head(entry);
    } catch (IOException failure) {
      throw HttpFailure.badGateway("the request cannot be replayed: " + failure.getMessage());
    }
  }

  private String digest() throws IOException {
    return digests.of(
        ContentCoding.of(request.headers()).decode(received.open()),
        request.headers().get(HttpHeaderNames.CONTENT_TYPE, ""));
  }

  private HttpResponse head(ReplayEntry found) {
    HttpResponseStatus status = found.status();
    // Browsers record "not modified" with the body from their cache, which this client lacks.
    if (status.code() == 304
        && found.body().length() > 0
        && !request.headers().contains(HttpHeaderNames.IF_NONE_MATCH)
        && !request.headers().contains(HttpHeaderNames.IF_MODIFIED_SINCE)) {
      status = HttpResponseStatus.OK;
    }
    HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, status);
    head.headers().add(found.headers());
    boolean headOnly = request.method().equals(HttpMethod.HEAD);
    if (headOnly || status.code() == 204 || status.code() == 304) {
      body = InputStream.nullInputStream();
      if (!headOnly || !head.headers().get("content-length", "").matches("\\d{1,18}")) {
        head.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
      }
    } else if (found.truncated() || !found.trailers().isEmpty()) {
      HttpUtil.setTransferEncodingChunked(head, true);
    } else {
      head.headers().set("Content-Length", found.body().length());
    }
    return head;
  }

  private @Nullable HttpContent nextPart(ReplayEntry found) throws IOException {
    byte[] part = body.readNBytes((int) Math.min(PART, found.body().length()));
    if (part.length > 0) {
      return new DefaultHttpContent(Unpooled.wrappedBuffer(part));
    }
    over = true;
    // A stream of events has no end but the one that somebody gives it.
    String type = found.headers().get(HttpHeaderNames.CONTENT_TYPE, "");
    if (found.truncated() && !MediaTypes.is(type, "text/event-stream")) {
      return null;
    }
    return new DefaultLastHttpContent(Unpooled.EMPTY_BUFFER, found.trailers().copy());
  }

  @Override
  public boolean isDrained() {
    return over;
  }

  @Override
  public void release(Release how) {
    spool.close();
  }

  @Override
  public void attach(ProtocolHandler owner) {}

  @Override
  public boolean canTake() {
    return true;
  }

  @Override
  public void flush() {}

  @Override
  public boolean hasFailed() {
    return false;
  }

  @Override
  public PullChannel upgradedWire() {
    throw new IllegalStateException("a recording switches no protocol");
  }
}
