package dev.fence.http.har;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a query or a form. Names and values are bytes, as Latin-1, so that none is lost. */
final class Parameters {
  private Parameters() {}

  static List<Har.Pair> ofUrl(String url) {
    return url.contains("?") ? of(url.substring(url.indexOf('?') + 1)) : List.of();
  }

  static List<Har.Pair> of(String encoded) {
    return Stream.of(encoded.split("&"))
        .filter(part -> !part.isEmpty())
        .map(part -> part.split("=", 2))
        .map(halves -> new Har.Pair(decode(halves[0]), halves.length > 1 ? decode(halves[1]) : ""))
        .toList();
  }

  private static String decode(String text) {
    return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25"), ISO_8859_1);
  }

  /** Returns one spelling for the same parameters in any order, without the ignored ones. */
  static String canonical(List<Har.Pair> pairs, Set<String> ignored) {
    return pairs.stream()
        .filter(pair -> !ignored.contains(new String(pair.name().getBytes(ISO_8859_1), UTF_8)))
        .sorted(Comparator.comparing(Har.Pair::name).thenComparing(Har.Pair::value))
        .map(pair -> encode(pair.name()) + "=" + encode(pair.value()))
        .collect(Collectors.joining("&"));
  }

  static String encode(String bytes) {
    return URLEncoder.encode(bytes, ISO_8859_1);
  }
}
