package dev.fence.http.har;

import dev.fence.http.body.ContentCoding;
import dev.fence.http.body.FilteredEnd;
import dev.fence.http.body.Spool;
import dev.fence.net.channel.HttpCodecs;
import dev.fence.net.http.ServerEnd;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A copy of one exchange, made as it passes. It is read once every event loop has let go of it. */
final class RecordedExchange {
  final Instant started = Instant.now();
  final long startNanos = System.nanoTime();
  final String method;
  final String url;
  final HttpHeaders requestHeaders;
  final Spool.Body requestBody;
  final Spool.Body responseBody;
  @Nullable HttpResponseStatus status;
  HttpHeaders responseHeaders = LastHttpContent.EMPTY_LAST_CONTENT.trailingHeaders();

  /** Null until the response has ended. */
  @Nullable HttpHeaders trailers;

  long answeredNanos;
  long endedNanos;

  RecordedExchange(HttpRequest request, String url, Spool spool) {
    this.url = url;
    method = request.method().name();
    requestHeaders = request.headers().copy();
    requestBody = spool.newBody();
    responseBody = spool.newBody();
  }

  /** Returns an end that copies what passes. A full disk spoils the copy, but not the exchange. */
  ServerEnd tap(ServerEnd server, Consumer<UncheckedIOException> failures) {
    return new FilteredEnd(server) {
      @Override
      public void queue(Object message) {
        if (message instanceof HttpRequest request) {
          ContentCoding.acceptOnlyKnown(request.headers());
        } else {
          copy((HttpContent) message, requestBody);
        }
        next.queue(message);
      }

      @Override
      public @Nullable Object poll() {
        Object message = next.poll();
        if (message == null || HttpCodecs.isMalformed(message)) {
          return message;
        }
        endedNanos = System.nanoTime();
        if (message instanceof HttpResponse head && head.status().code() >= 200) {
          status = head.status();
          responseHeaders = head.headers().copy();
          answeredNanos = endedNanos;
        } else if (message instanceof HttpContent content && status != null) {
          copy(content, responseBody);
          if (content instanceof LastHttpContent last) {
            trailers = last.trailingHeaders().copy();
          }
        }
        return message;
      }

      private void copy(HttpContent content, Spool.Body into) {
        try {
          into.append(ByteBufUtil.getBytes(content.content()));
        } catch (UncheckedIOException failure) {
          failures.accept(failure);
        }
      }
    };
  }
}
