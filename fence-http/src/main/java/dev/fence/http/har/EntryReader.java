package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fence.http.body.Replacer;
import dev.fence.http.body.Spool;
import dev.fence.http.secret.Secrets;
import dev.fence.net.http.RequestTarget;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads one entry of a HAR file, as we, Chrome, Firefox and mitmproxy write them. */
final class EntryReader {
  /** Browsers also list what they loaded from {@code data:}, extensions and WebSockets. */
  private static final Pattern OTHER_SCHEME =
      Pattern.compile("(?i)(data|blob|about|file|wss?|chrome|resource|[a-z-]+-extension):");

  /** These describe the recorded connection, and the replayed one is another. */
  private static final List<String> OF_THE_CONNECTION =
      List.of("connection", "keep-alive", "transfer-encoding", "upgrade", "alt-svc");

  private final Spool spool;
  private final BodyDigest digests;
  private final Replacer placeholders;

  /**
   * Prepares.
   *
   * @param placeholders turns the markers of secrets into this sandbox's placeholders
   */
  EntryReader(Spool spool, BodyDigest digests, Replacer placeholders) {
    this.spool = spool;
    this.digests = digests;
    this.placeholders = placeholders;
  }

  /**
   * Returns the entry, unless it holds no HTTP response.
   *
   * @throws IllegalArgumentException if it is malformed
   */
  Optional<ReplayEntry> read(int number, JsonNode entry) throws IOException {
    JsonNode request = entry.path("request");
    JsonNode response = entry.path("response");
    String url = required(request, "request", "url");
    String method = required(request, "request", "method");
    int code = status(response);
    // A browser gives the status 0 or -1 to a request that failed or was blocked.
    if (OTHER_SCHEME.matcher(url).lookingAt() || code < 200) {
      return Optional.empty();
    }
    RequestTarget target = RequestTarget.parse(bytes(url.strip().replace(" ", "%20")));
    if (target == null) {
      throw new IllegalArgumentException("request.url is not an absolute http or https URL");
    }
    JsonNode content = response.path("content");
    HttpHeaders headers = headers(response.path("headers"), "response.headers");
    OF_THE_CONNECTION.forEach(headers::remove);
    if (!content.path("_compressed").asBoolean()) {
      headers.remove(HttpHeaderNames.CONTENT_ENCODING);
    }
    String type = content.path("mimeType").asText("");
    if (!headers.contains(HttpHeaderNames.CONTENT_TYPE) && type.matches("[!-~]+/[ -~]+")) {
      headers.set("Content-Type", type);
    }
    Spool.Body body = spool.newBody();
    body.append(body(content, "response.content", headers.get(HttpHeaderNames.CONTENT_TYPE, "")));
    String reason = response.path("statusText").asText("");
    return Optional.of(
        new ReplayEntry(
            number,
            method + " " + url,
            started(entry),
            method.toUpperCase(Locale.ROOT),
            target,
            digest(request),
            reason.matches("[ -~]+")
                ? HttpResponseStatus.valueOf(code, reason)
                : HttpResponseStatus.valueOf(code),
            headers,
            body,
            headers(response.path("_trailers"), "response._trailers"),
            response.path("_truncated").asBoolean()));
  }

  private static String required(JsonNode parent, String where, String name) {
    if (!parent.path(name).isTextual() || parent.path(name).asText().isBlank()) {
      throw new IllegalArgumentException(where + "." + name + " is missing, or is not a string");
    }
    return parent.path(name).asText();
  }

  private static int status(JsonNode response) {
    String text = response.path("status").asText("");
    if (!text.matches("-1|0|[1-9]\\d\\d")) {
      throw new IllegalArgumentException("response.status is missing, or is not a status code");
    }
    return Integer.parseInt(text);
  }

  /** Without a time, the order in the file counts. */
  private static Instant started(JsonNode entry) {
    try {
      return OffsetDateTime.parse(entry.path("startedDateTime").asText("")).toInstant();
    } catch (DateTimeParseException unknown) {
      return Instant.MAX;
    }
  }

  private HttpHeaders headers(JsonNode list, String where) {
    HttpHeaders headers = new DefaultHttpHeaders();
    if (!list.isArray() && !list.isMissingNode() && !list.isNull()) {
      throw new IllegalArgumentException(where + " is not a list of names and values");
    }
    for (JsonNode header : list) {
      String name = required(header, where + "[]", "name");
      // Chrome lists HTTP/2's pseudo-headers, and Firefox joins repeated headers by line breaks.
      for (String value : header.path("value").asText("").split("\r?\n", -1)) {
        try {
          if (!name.startsWith(":")) {
            headers.add(name, bytes(value.strip()));
          }
        } catch (IllegalArgumentException malformed) {
          throw new IllegalArgumentException(where + " has the invalid header " + name, malformed);
        }
      }
    }
    return headers;
  }

  private byte[] body(JsonNode holder, String where, String contentType) {
    JsonNode text = holder.path("text");
    if (text.isContainerNode() || holder.isArray() || holder.isTextual()) {
      throw new IllegalArgumentException(where + ".text is not a string");
    }
    String encoding = holder.path("encoding").asText(holder.path("_encoding").asText(""));
    if (encoding.equalsIgnoreCase("base64")) {
      try {
        return Base64.getDecoder().decode(text.asText("").replace("\n", "").replace("\r", ""));
      } catch (IllegalArgumentException malformed) {
        throw new IllegalArgumentException(where + ".text is not valid base64", malformed);
      }
    }
    if (!encoding.matches("(?i)|utf-?8")) {
      throw new IllegalArgumentException(where + ".encoding is not base64, but " + encoding);
    }
    Charset declared = MediaTypes.charset(contentType);
    boolean fits = declared.equals(UTF_8) || declared.newEncoder().canEncode(text.asText(""));
    return placeholders.replace(text.asText("").getBytes(fits ? declared : UTF_8));
  }

  private @Nullable String digest(JsonNode request) throws IOException {
    JsonNode posted = request.path("postData");
    String type = posted.path("mimeType").asText("");
    byte[] body = body(posted, "request.postData", type);
    if (isOneCharacterPerByte(request)) {
      body = posted.path("text").asText().getBytes(ISO_8859_1);
    }
    if (body.length == 0 && MediaTypes.is(type, "application/x-www-form-urlencoded")) {
      StringJoiner form = new StringJoiner("&");
      for (JsonNode field : posted.path("params")) {
        form.add(
            Parameters.encode(bytes(field.path("name").asText("")))
                + "="
                + Parameters.encode(bytes(field.path("value").asText(""))));
      }
      body = form.toString().getBytes(ISO_8859_1);
    }
    // Browsers leave out a body that is long or binary.
    if (body.length == 0 && (request.path("bodySize").asLong() > 0 || posted.has("params"))) {
      return null;
    }
    return digests.of(new ByteArrayInputStream(body), type);
  }

  /** Other tools write a body that is not UTF-8 as Latin-1. Only its length on the wire tells. */
  private static boolean isOneCharacterPerByte(JsonNode request) {
    String text = request.path("postData").path("text").asText("");
    boolean sameLength = false;
    for (JsonNode header : request.path("headers")) {
      String name = header.path("name").asText("");
      if (HttpHeaderNames.CONTENT_ENCODING.contentEqualsIgnoreCase(name)) {
        return false;
      }
      sameLength |=
          HttpHeaderNames.CONTENT_LENGTH.contentEqualsIgnoreCase(name)
              && header.path("value").asLong(-1) == text.length();
    }
    return sameLength
        && ISO_8859_1.newEncoder().canEncode(text)
        && !Secrets.MARKER.matcher(text).find();
  }

  private String bytes(String text) {
    return placeholders.replace(new String(text.getBytes(UTF_8), ISO_8859_1));
  }
}
