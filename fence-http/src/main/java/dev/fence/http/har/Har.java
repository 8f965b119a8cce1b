package dev.fence.http.har;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonSerializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A HAR 1.2 file as it is written. The names that start with an underscore are our own. */
record Har(Log log) {
  /** The version of what our own fields mean. */
  static final int FORMAT_VERSION = 1;

  record Log(
      String version,
      Creator creator,
      @JsonProperty("_formatVersion") int formatVersion,
      Iterable<Entry> entries) {}

  record Creator(String name, String version) {}

  record Entry(
      String startedDateTime,
      long time,
      Request request,
      Response response,
      Map<String, String> cache,
      Timings timings) {}

  record Timings(long send, @JsonProperty("wait") long waited, long receive) {}

  record Pair(String name, String value) {}

  @JsonInclude(Include.NON_NULL)
  record Request(
      String method,
      String url,
      String httpVersion,
      List<Pair> cookies,
      List<Pair> headers,
      List<Pair> queryString,
      @Nullable PostData postData,
      long headersSize,
      long bodySize) {}

  /** HAR has no field for a request body that is not text. */
  @JsonInclude(Include.NON_NULL)
  record PostData(
      String mimeType,
      JsonSerializable text,
      @JsonProperty("_encoding") @Nullable String encoding) {}

  /**
   * A response.
   *
   * @param truncated true if the connection ended before the body did
   */
  @JsonInclude(Include.NON_NULL)
  record Response(
      int status,
      String statusText,
      String httpVersion,
      List<Pair> cookies,
      List<Pair> headers,
      Content content,
      @JsonProperty("redirectURL") String redirectUrl,
      long headersSize,
      long bodySize,
      @JsonProperty("_trailers") @Nullable List<Pair> trailers,
      @JsonProperty("_truncated") @Nullable Boolean truncated) {}

  /**
   * A response's body.
   *
   * @param compressed true if it could not be decoded, so that its Content-Encoding still holds
   */
  @JsonInclude(Include.NON_NULL)
  record Content(
      long size,
      String mimeType,
      JsonSerializable text,
      @Nullable String encoding,
      @JsonProperty("_compressed") @Nullable Boolean compressed) {}
}
