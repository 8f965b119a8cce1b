package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.fence.http.body.Replacer;
import dev.fence.http.secret.Secrets;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.io.OutputStream;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Writes exchanges as a HAR file that is fit to be reviewed and committed. */
final class HarWriter {
  private static final String HTTP_VERSION = "HTTP/1.1";
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

  /** Also {@code X-Api-Key}, {@code Private-Token}, {@code X-Amz-Security-Token} and the like. */
  private static final Pattern CREDENTIAL =
      Pattern.compile(
          "(?i)(.*-)?(authorization|cookie2?|api-?key|secret|password"
              + "|(subscription|access|secret|auth)-key"
              + "|(auth|access|api|private|security|session|refresh|csrf|xsrf|vault|job)-?token)");

  private final Set<String> keptHeaders;
  private final Replacer inText;
  private final Replacer inBinary;

  HarWriter(Set<String> keptHeaders, Secrets secrets) {
    this.keptHeaders = keptHeaders;
    inText = secrets.toMarkers();
    inBinary = secrets.scrubber().withSameLengths();
  }

  void write(List<RecordedExchange> exchanges, OutputStream out) throws IOException {
    Iterable<Har.Entry> entries =
        () ->
            exchanges.stream()
                .sorted(Comparator.comparing(exchange -> exchange.started))
                .toList()
                .stream()
                .map(this::entry)
                .iterator();
    String version = requireNonNullElse(Har.class.getPackage().getImplementationVersion(), "");
    DefaultPrettyPrinter layout =
        new DefaultPrettyPrinter(
                Separators.createDefaultInstance()
                    .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                    .withArrayEmptySeparator("")
                    .withObjectEmptySeparator(""))
            .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
    JsonMapper.builder()
        .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
        .build()
        .writer(layout)
        .writeValue(
            out,
            new Har(
                new Har.Log(
                    "1.2",
                    new Har.Creator("Fence for Java", version),
                    Har.FORMAT_VERSION,
                    entries)));
    out.write('\n');
  }

  private Har.Entry entry(RecordedExchange exchange) {
    long waited = TimeUnit.NANOSECONDS.toMillis(exchange.answeredNanos - exchange.startNanos);
    long receive = TimeUnit.NANOSECONDS.toMillis(exchange.endedNanos - exchange.answeredNanos);
    return new Har.Entry(
        TIME.format(exchange.started),
        waited + receive,
        request(exchange),
        response(exchange),
        Map.of(),
        new Har.Timings(0, waited, receive));
  }

  private Har.Request request(RecordedExchange exchange) {
    String url = inText.replace(exchange.url);
    HttpHeaders headers = exchange.requestHeaders;
    StoredBody body = new StoredBody(exchange.requestBody, headers, inText, inBinary);
    return new Har.Request(
        exchange.method,
        url,
        HTTP_VERSION,
        List.of(),
        pairs(headers),
        Parameters.ofUrl(url).stream()
            .map(pair -> new Har.Pair(unicode(pair.name()), unicode(pair.value())))
            .toList(),
        body.size() == 0 ? null : new Har.PostData(type(headers), body, body.encoding()),
        -1,
        exchange.requestBody.length());
  }

  private Har.Response response(RecordedExchange exchange) {
    HttpResponseStatus status = requireNonNull(exchange.status);
    HttpHeaders headers = exchange.responseHeaders;
    HttpHeaders trailers = exchange.trailers;
    StoredBody body = new StoredBody(exchange.responseBody, headers, inText, inBinary);
    return new Har.Response(
        status.code(),
        text(status.reasonPhrase()),
        HTTP_VERSION,
        List.of(),
        pairs(headers),
        new Har.Content(
            body.size(), type(headers), body, body.encoding(), body.isDecoded() ? null : true),
        text(headers.get(HttpHeaderNames.LOCATION, "")),
        -1,
        exchange.responseBody.length(),
        trailers == null || trailers.isEmpty() ? null : pairs(trailers),
        trailers == null ? true : null);
  }

  private String type(HttpHeaders headers) {
    return text(headers.get(HttpHeaderNames.CONTENT_TYPE, ""));
  }

  private List<Har.Pair> pairs(HttpHeaders headers) {
    return headers.entries().stream()
        .filter(header -> isKept(header.getKey()))
        .map(header -> new Har.Pair(text(header.getKey()), text(header.getValue())))
        .toList();
  }

  private boolean isKept(String header) {
    return !CREDENTIAL.matcher(header).matches()
        || keptHeaders.stream().anyMatch(header::equalsIgnoreCase);
  }

  private String text(String bytes) {
    return unicode(inText.replace(bytes));
  }

  private static String unicode(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
