package dev.fence.linux.dns;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** A packet is dropped, or has a printable name and answers that fit in a plain DNS datagram. */
public final class QueryFuzzer {
  private QueryFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    Query query = Query.parse(input);
    if (query == null) {
      return;
    }
    assertThat(query.name()).matches("[!-~]*");
    for (byte[] answer : List.of(query.noSuchName(), query.resolvesTo(0x7f000002))) {
      assertThat(answer).startsWith(input[0], input[1]).hasSizeLessThanOrEqualTo(512);
      assertThat(Query.parse(answer)).as("an answer that passes for a query").isNull();
    }
  }
}
