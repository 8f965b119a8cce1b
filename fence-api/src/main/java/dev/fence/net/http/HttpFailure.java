package dev.fence.net.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.net.dial.DialAttempt;
import dev.fence.text.Text;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.util.concurrent.CompletionException;

/** An error that the proxy gives a client in place of a host's response. */
public final class HttpFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_HEADER = 1000;

  private final int status;

  /** Makes a failure. The client reads the reason, so that must hold no secret. */
  public HttpFailure(HttpResponseStatus status, String why) {
    super(Text.printable(why), null, false, false);
    this.status = status.code();
  }

  public static HttpFailure badGateway(String why) {
    return new HttpFailure(HttpResponseStatus.BAD_GATEWAY, why);
  }

  /** Returns the failure for an attempt that did not connect. */
  static HttpFailure of(DialAttempt link) {
    return new HttpFailure(
        switch (link.outcome()) {
          case DENIED -> HttpResponseStatus.FORBIDDEN;
          case TIMED_OUT -> HttpResponseStatus.GATEWAY_TIMEOUT;
          case FAILED, CONNECTED -> HttpResponseStatus.BAD_GATEWAY;
        },
        link.explanation());
  }

  /** Returns the failure that a future ended with. Only the type of any other is told. */
  static HttpFailure of(Throwable failure) {
    if (failure instanceof CompletionException && failure.getCause() != null) {
      return of(failure.getCause());
    }
    return failure instanceof HttpFailure known
        ? known
        : badGateway("the request failed with " + failure.getClass().getName());
  }

  /** Returns the response, which is the last on its connection. */
  FullHttpResponse response() {
    String why = String.valueOf(getMessage());
    byte[] body = ("Fence: " + why + "\n").getBytes(UTF_8);
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), Unpooled.wrappedBuffer(body));
    String line = why.substring(0, Math.min(MAX_HEADER, why.length()));
    response
        .headers()
        .set("Content-Type", "text/plain; charset=utf-8")
        .setInt("Content-Length", body.length)
        .set("X-Fence-Reason", line.replaceAll("[^ -~]", "?").strip())
        .set("Connection", "close");
    return response;
  }
}
